import { commandRules } from "../../index.js";
import type { Vertical } from "../vertical.js";

const WORKFLOWS = `
workflows:
  explain:
    metadata: { arguments: [{ name: topic, required: true }] }
    nodes:
      - id: explanation
        goal: "Explain this, from the code itself, and name the files: {topic}"
        allowed_tools: [read_file, list_files, search, repo_map, find_symbol]

  review:
    nodes:
      - { id: unstaged, type: compute, tools: [git_view], inputs: { show: diff } }
      - { id: staged, type: compute, tools: [git_view], inputs: { show: staged } }
      - id: review
        goal: "Review these changes. Name each fault with its file, the worst first.\\n\\n{staged}\\n{unstaged}"
        allowed_tools: [read_file, search, find_symbol]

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
      - id: written
        goal: "Read {path} and the tests near it. Then write tests for what it promises, in the same style."
        timeout: 1800
      - { id: tests, type: compute, handler: test, tools: [run_tests], timeout: 600 }

  commit:
    nodes:
      - { id: staged, type: compute, handler: staged, tools: [git_view] }
      - id: message
        goal: "Write a commit message for this, and nothing else: a short imperative subject, and why if that is not plain.\\n\\n{staged}"
        tools: []
      - { id: committed, type: compute, tools: [git_change], inputs: { action: commit, message: $ctx.message } }
`;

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
  handlers: () => ({
    async test({ callTool }) {
      // Tests that do not compile are a failure to mend. Finding no tests, or being refused, is not.
      const result = await callTool("run_tests").catch((error) =>
        /No test failed/.test(error.message) ? { broken: error.message } : Promise.reject(error),
      );
      return { passing: (result as { failed?: number }).failed === 0, report: JSON.stringify(result) };
    },
    async staged({ callTool }) {
      const diff = await callTool("git_view", { show: "staged" });
      if (diff === "[Nothing.]") throw new Error("Nothing is staged. Run git add first.");
      return diff;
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
