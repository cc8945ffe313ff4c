// What each stage of the harness is worth: the tuning jobs, with one stage left out. The model's replies are kept, so
// two runs differ only where the stage changes a prompt. Delete results/stages.*.json after a change to the model.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { jobs } from "./jobs/tuning.mjs";
import { attempt } from "./jobs.mjs";

const MODEL = process.env.BENCH_MODEL ?? "smollm2-1.7b";
const REPLIES = new URL(`./results/stages.${MODEL}.json`, import.meta.url);
const OUTCOMES = new URL(`./results/stages.${MODEL}.outcomes.json`, import.meta.url);

const [QUESTION, VALUE, BUG, NEW, RENAME] = ["question", "value", "bug", "new file", "rename"];
const ALL = [QUESTION, VALUE, BUG, NEW, RENAME];
/** For each stage: the kinds of job that it serves, and what its functions in the built harness return when it is left out. */
const STAGES = {
  nothing: [ALL, {}],
  translation: [ALL, { inEnglish: "text" }],
  "reported speech": [ALL, { reportOf: '""' }],
  "unknown names": [ALL, { withUnknownNames: "task" }],
  "following names": [[QUESTION, VALUE, BUG], { definitionsUsedBy: "", functionsFrom: "" }],
  "an answer's source": [[QUESTION], { sourceOf: "lines[0]" }],
  "likeliest lines": [[VALUE], { likeliest: "lines" }],
  "the request's values": [[VALUE], { withValues: "hunks" }],
  "a number by code": [[VALUE], { withNumber: "text" }],
  parsing: [[VALUE, NEW], { syntaxProblem: "" }],
  "running a check": [[BUG, NEW], { exampleTrial: "", testsTrial: "", compiled: "" }],
  "trying slips": [[BUG], { variantsOf: "[]" }],
  "context for a new file": [[NEW], { contextFor: "[]" }],
  "adding by key or line": [[VALUE], { add: "change(work, task)" }],
  "renaming by code": [[RENAME], { rename: 'change(work, { ...task, kind: "edit" })' }],
  "the rest of a request": [[VALUE], { restOf: "[]" }],
};

export const subjects = Object.keys(STAGES);

export async function measure(stage) {
  const run = await runnerWithout(stage);
  const outcomes = stage === "nothing" ? [] : JSON.parse(readFileSync(OUTCOMES, "utf8"));
  for (const [at, job] of jobs.entries()) {
    if (!STAGES[stage][0].includes(job.kind)) continue;
    const { right, status, changed, answer } = await attempt(job, run);
    // A wrong job harms nobody if the run says that it failed or found nothing.
    const isOffered =
      job.kind === QUESTION ? !answer.startsWith("I found nothing") : status === "done" && changed.length > 0;
    outcomes[at] = { right, misleads: !right && isOffered };
    console.error(
      `${at + 1}/${jobs.length} ${job.id}: ${right ? "right" : isOffered ? "misleads" : "wrong"}`,
    );
  }
  if (stage === "nothing") writeFileSync(OUTCOMES, JSON.stringify(outcomes));
  const count = (name) => outcomes.filter((outcome) => outcome[name]).length;
  return { right: count("right"), "wrong, and offered as right": count("misleads") };
}

/** A stage has to gain a job, or keep a wrong result from being offered. */
export function targets({ nothing, ...others }) {
  const worthOf = (row) => row.right - row["wrong, and offered as right"];
  return Object.entries(others).map(([stage, row]) => [
    `worth of ${stage}`,
    worthOf(nothing) - worthOf(row),
    ">=",
    1,
  ]);
}

/** `onReply(request, reply)` sees each question to the model. */
export async function runnerWithout(stage, onReply) {
  const waiting = new Map(Object.entries(STAGES[stage][1]));
  registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      if (!url.includes("/dist/src/tools/harness/")) return loaded;
      const source = `${loaded.source}`.replace(/function\*? (\w+)\(.*\{$/gm, (head, name) => {
        const result = waiting.get(name);
        return waiting.delete(name) ? `${head} return ${result};` : head;
      });
      return { ...loaded, source };
    },
  });
  const { Agent, fitContext } = await import("../dist/src/index.js");
  const { presets, smallModelHarness } = await import("../dist/src/tools/index.js");
  const { embedded, localWorkspace } = await import("../dist/targets/node/index.js");
  const { FOR_SMALL_MODELS } = await import("../dist/targets/node/cli/local-agent.js");
  if (waiting.size) throw new Error(`The harness has no function ${[...waiting.keys()]}.`);
  const model = remembering(embedded(MODEL, { checkpoints: 0 }), onReply);

  return async (prompt, folder) => {
    // Without its cache, Go builds its standard library for each run of the tests.
    const sandbox = { write: [join(homedir(), ".cache", "go-build")] };
    // A plain install has no tree-sitter.
    const options = { ...localWorkspace(folder, { sandbox }), treeSitter: undefined, needsApproval: false };
    const tools = presets.default(options).filter(({ name }) => FOR_SMALL_MODELS.includes(name));
    const agent = new Agent({ model, tools, use: [fitContext(), ...smallModelHarness(options)] });
    const { status, text } = await agent.run(prompt);
    return { status, answer: text };
  };
}

function remembering(model, onReply) {
  mkdirSync(new URL(".", REPLIES), { recursive: true });
  const replies = existsSync(REPLIES) ? JSON.parse(readFileSync(REPLIES, "utf8")) : {};
  async function generate(request, call) {
    const { system, messages, output, temperature } = request;
    const key = createHash("sha256")
      .update(JSON.stringify([system, messages, output, temperature]))
      .digest("hex");
    replies[key] ??= await model.generate({ maxOutputTokens: 300, ...request }, call);
    writeFileSync(REPLIES, JSON.stringify(replies));
    onReply?.(request, replies[key]);
    return replies[key];
  }
  return { provider: model.provider, id: MODEL, local: true, contextWindow: 8192, generate };
}
