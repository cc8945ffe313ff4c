import type { HandlerCall } from "../../core/workflows/index.js";
import { commandRules } from "../../index.js";
import { REVIEW_HANDLERS, reviewWorkflow, toReview } from "../shared/review.js";
import { wholeReader } from "../shared/whole-output.js";
import type { Vertical } from "../vertical.js";
import { diffOf, uncommitted } from "./changes.js";
import { commitMessage } from "./commit-message.js";

const REVIEW = /* @__PURE__ */ reviewWorkflow(
  "{ id: changes, type: compute, tools: [git_view, read_file], timeout: 3600 }",
  "Review these changes. Name each fault with its file, the worst first.",
  "read_file, search, find_symbol",
);

const WORKFLOWS = `
workflows:
  explain:
    metadata: { arguments: [{ name: topic, required: true }] }
    nodes:
      - id: explanation
        goal: "Explain this, from the code itself, and name the files: {topic}"
        allowed_tools: [read_file, list_files, search, repo_map, find_symbol]

  review:${REVIEW}

  fix:
    nodes:
      - { id: tests, type: compute, handler: test, tools: [run_tests], timeout: 600, next: outcome }
      - id: outcome
        type: condition
        condition: "'end' if passing or attempts == 3 else 'repair'"
        branches: { end: __end__, repair: count }
      - { id: count, type: transform, transform: "attempts += 1", next: repair }
      - id: repair
        goal: "These tests fail. Find the cause and mend the code. Do not weaken a test.\\n\\n{report}"
        timeout: 1800
        next: tests

  write_tests:
    metadata: { arguments: [{ name: path, required: true }] }
    nodes:
      - { id: tests_before, type: compute, handler: count_tests, tools: [run_tests], timeout: 600 }
      - id: written
        goal: "Read {path} and the tests near it. Then write tests for what it promises, in the same style."
        timeout: 1800
      - { id: tests, type: compute, handler: new_tests, tools: [run_tests], timeout: 600 }

  commit:
    nodes:
      - { id: message, type: compute, tools: [git_view], constraints: { llm_allowed: true }, timeout: 86400 }
      - { id: committed, type: compute, tools: [git_change], inputs: { action: commit, message: $ctx.message } }
`;

async function runTests({ callTool }: HandlerCall) {
  // Tests that do not compile are a failure to mend. Finding no tests, or being refused, is not.
  const result: unknown = await callTool("run_tests").catch((error) =>
    /No test failed/.test(error.message) ? { broken: error.message } : Promise.reject(error),
  );
  const { passed = 0, failed } = result as { passed?: number; failed?: number };
  const ran = failed === undefined ? null : passed + failed;
  return { passing: failed === 0, ran, report: JSON.stringify(result) };
}

/** The vertical for work on a code base. It explains, reviews, fixes, tests and commits code. */
export const coding: Vertical = {
  name: "coding",
  description: "Explain, review, fix, test and commit code",
  prompt:
    "You are a careful programmer in the user's project. Make the smallest change that does the job, in the project's own style.",
  tools:
    "read_file list_files search write_file edit_file undo_changes repo_map find_symbol git_view git_change run_tests shell".split(
      " ",
    ),
  stages: [
    { name: "Read", goal: "find the code, and read it before you change it" },
    { name: "Change", goal: "edit it" },
    { name: "Verify", goal: "run the tests, and say what they showed" },
  ],
  policy: /* @__PURE__ */ (() => [commandRules({ ask: ["git push", "git reset --hard", "rm -rf"] })])(),
  workflows: WORKFLOWS,
  handlers: (kit) => ({
    ...REVIEW_HANDLERS,
    async changes(_, ctx) {
      const { sections, unseen } = await uncommitted(wholeReader(kit, ctx));
      return toReview(kit, ctx, sections, unseen);
    },
    test: runTests,
    count_tests: (call) =>
      runTests(call).then(
        ({ ran }) => ran ?? 0,
        (error) => (/No test ran|No tests of/.test(error.message) ? 0 : Promise.reject(error)),
      ),
    /** The old tests would pass just as well if the model had only talked. */
    async new_tests(call) {
      const outcome = await runTests(call);
      if (outcome.ran !== null && outcome.ran <= (call.state.tests_before as number))
        throw new Error(`No more tests run than before. The model said: ${call.state.written}`);
      return outcome;
    },
    async message(_, ctx) {
      const staged = await diffOf(wholeReader(kit, ctx), "staged");
      if (!staged.sections.length && !staged.unseen.length)
        throw new Error("Nothing is staged. Run git add first.");
      return commitMessage(kit, staged, ctx);
    },
  }),
  teams: {
    pair: "formation: reflection\nmembers:\n  - { id: author, role: programmer }\n  - { id: reviewer, team_role: critic, tools: [read_file, search] }",
  },
  skills: [
    {
      name: "debug",
      description: "Find the cause of a failure",
      instructions:
        "Reproduce it first. Read the error from its top. Test one guess at a time. Mend the cause and not the symptom, then add a test that failed before.",
    },
  ],
  cases: [
    {
      id: "find",
      input: "Which file defines parseDate?",
      expected: "dates.js",
      files: {
        "dates.js": "export function parseDate() {}\n",
        "main.js": 'import { parseDate } from "./dates.js";\n',
      },
    },
    {
      id: "read",
      input: "What does retries() in net.py return?",
      expected: 7,
      files: { "net.py": "def retries():\n    return 7\n" },
    },
    {
      id: "fault",
      input: "Which operator does add() in sum.js use by mistake? Answer minus or times.",
      expected: "minus",
      files: { "sum.js": "export const add = (a, b) => a - b;\n" },
    },
  ],
};
