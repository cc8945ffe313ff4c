import * as v from "valibot";
import { evaluate, parseCases, type Scorer, scorers } from "../../core/evaluation/index.js";
import { portsOf, type RunContext, tool } from "../../index.js";
import { presets, withoutSecrets } from "../../tools/index.js";
import { readText } from "../shared/findings.js";
import type { Kit, Vertical } from "../vertical.js";

/** The chance that at least one of `k` tries passes, estimated without bias from `passed` of `tries`. */
function passAtK(tries: number, passed: number, k: number): number {
  let allFail = 1;
  for (let drawn = 0; drawn < k; drawn++) allFail *= Math.max(tries - passed - drawn, 0) / (tries - drawn);
  return 1 - allFail;
}

/** An answer's blocks of JavaScript, or all of it if it has no fence. They run as a script, so `export` is dropped. */
function blocksOf(answer: string): string[] {
  const fenced = [
    ...answer.matchAll(/```[ \t]*(\w*)[^\n`]*\n([\s\S]*?)(?:^[ \t]*```|```[ \t]*$|(?![\s\S]))/gm),
  ];
  const blocks = fenced.length
    ? fenced.flatMap(([, language = "", code = ""]) =>
        /^(?:[cm]?js|jsx|javascript|node|ts|typescript|)$/i.test(language) ? code : [],
      )
    : [answer];
  return blocks.map((code) => code.replace(/^export\s+(?:default\s+|\{[^}]*\})?/gm, ""));
}

const COMMON_JS = "var module = { exports: {} }; globalThis.exports = module.exports;";

async function runSuite(kit: Kit, text: string, file: string, tries: number, ctx: RunContext) {
  const runCode =
    kit.quickjs && presets.full({ ...kit, needsApproval: false }).find(({ name }) => name === "run_code");
  /** A task's `test` is JavaScript that throws if the answer's code is wrong. It runs in QuickJS. */
  const passes: Scorer = async (attempt, item) => {
    if (!item.test) return scorers.contains(attempt, item);
    if (!runCode) throw new Error("A task with a test needs quickjs.");
    const runs = (code: string) =>
      Promise.resolve(runCode.execute({ code } as never, ctx)).then(
        () => true,
        (error) => (error.code === "code_failed" ? false : Promise.reject(error)),
      );
    // A model that explains spreads its code over blocks, among examples and output that do not run.
    let code = COMMON_JS;
    const blocks = blocksOf(attempt.text);
    for (const block of blocks)
      if (blocks.length === 1 || (await runs(`${code}\n;${block}`))) code += `\n;${block}`;
    return runs(`${code}\n;${item.test}`);
  };
  if (ctx.isLocalOnly() && !kit.model.local)
    throw new Error("This thread is local-only, and the model is remote.");
  const cases = parseCases(text, { file });
  for (const { id, test, files, calls } of cases) {
    if (files || calls)
      throw new Error(`Task ${id} has "files" or "calls", but the model has no tools here.`);
    if (test && typeof test !== "string") throw new Error(`The "test" of task ${id} must be text.`);
  }
  const { rows } = await evaluate({
    cases,
    models: [kit.model],
    harnesses: {
      sampled: { temperature: tries > 1 ? 0.8 : 0, use: kit.use?.filter(({ inherit }) => inherit) },
    },
    scorers: { passes },
    repeats: tries,
    // So that a call that is entered again after a crash goes on from its results.
    ...{ store: kit.store, name: ctx.callId, signal: ctx.signal },
    onProgress: ctx.emit,
  });
  const { byCase = {}, trials = [] } = rows[0] ?? {};
  const failure = trials.find(({ error }) => error);
  if (failure) throw new Error(`Task ${failure.case}: ${failure.error?.message}`);
  const shares = Object.values(byCase);
  const ks = [1, 5, 10, 100, tries].filter((k) => k <= tries);
  const meanAt = (k: number) =>
    shares.reduce((sum, share) => sum + passAtK(tries, Math.round(share * tries), k), 0) / shares.length;
  return {
    tasks: shares.length,
    tries,
    ...Object.fromEntries(ks.map((k) => [`pass@${k}`, Number(meanAt(k).toFixed(4))])),
  };
}

/**
 * The vertical that measures a model. It runs each task of a suite several times, and reports pass@k: the
 * chance that one of k tries passes.
 */
export const benchmark: Vertical = {
  name: "benchmark",
  description: "Run a suite of tasks several times each, and report pass@k",
  prompt:
    "You measure a model on the user's task suites. Report only the figures that run_suite gives, with the numbers of tasks and tries.",
  tools: ["read_file", "list_files"],
  ownTools: (kit) => [
    tool({
      name: "run_suite",
      description: "Have the model try each task in a file, and get pass@k.",
      input: v.object({
        path: v.string(),
        tries: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(200))),
      }),
      effects: ["read"],
      ports: { files: kit.files },
      needsApproval: kit.needsApproval && !kit.model.local,
      execute: async ({ path, tries }, ctx) => {
        const { files } = withoutSecrets(portsOf(ctx, { files: kit.files }), kit.secretFiles);
        return runSuite(kit, await readText(files, path), path, tries ?? 5, ctx);
      },
    }),
  ],
  workflows: `
workflows:
  run:
    metadata: { arguments: [{ name: path, required: true }, { name: tries, default: 5 }] }
    nodes:
      - { id: result, type: compute, tools: [run_suite], inputs: { path: $ctx.path, tries: $ctx.tries }, constraints: { llm_allowed: true }, timeout: 86400 }
`,
};
