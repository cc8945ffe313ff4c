// What each method of `victor optimize` gains on cases that it never saw, with a real local model as its own teacher.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import Papa from "papaparse";
import { scoreInterval } from "../dist/src/core/evaluation/index.js";
import { openIndex } from "../dist/src/embeddings.js";
import { onnxEmbedder } from "../dist/targets/node/embeddings.js";
import { embedderFolder, seeded, startLlamaCpp } from "./models/fixtures.mjs";
import { timed } from "./timing.mjs";

const MODEL = process.env.BENCH_MODEL ?? "granite-350m";
const BUDGET = Number(process.env.BENCH_BUDGET ?? 320);
const MAIN = fileURLToPath(new URL("../dist/targets/node/cli/main.js", import.meta.url));
/** Of each intent's 40 questions. The 16 that are left over are for tuning, with BENCH_SPLIT=tuning. */
const SPLITS = {
  train: [0, 20],
  validation: [20, 21],
  test: process.env.BENCH_SPLIT === "tuning" ? [24, 25] : [21, 24],
};
const NO_MODEL = "the nearest example's label, with no model";

function intentCases() {
  const text = readFileSync(join(process.env.VICTOR_TEST_DATA, "intents/banking77-test.csv"), "utf8");
  const { next } = seeded(77);
  const rows = Papa.parse(text, { header: true, skipEmptyLines: true }).data.map((row, id) => ({
    ...row,
    id,
    rank: next(),
  }));
  const byIntent = Map.groupBy(
    rows.sort((a, b) => a.rank - b.rank),
    ({ category }) => category,
  );
  const cases = Object.entries(SPLITS).flatMap(([split, range]) =>
    [...byIntent.values()]
      .flatMap((own) => own.slice(...range))
      .map(({ id, text, category }) => ({ id: `${id}`, input: text, expected: category, split })),
  );
  return { cases, intents: [...byIntent.keys()].sort() };
}

const spelled = ({ mean, low, high }) =>
  `${(100 * mean).toFixed(1)} (${(100 * low).toFixed(1)} to ${(100 * high).toFixed(1)})`;

async function withNoModel(cases, embedder) {
  const index = await openIndex({ embedder: onnxEmbedder({ model: embedder }) });
  const of = (wanted) => cases.filter(({ split }) => split === wanted);
  await index.add(
    of("train").map(({ id, input, expected }) => ({ id, text: input, metadata: { expected } })),
  );
  const scores = [];
  for (const { input, expected } of of("test"))
    scores.push(Number((await index.search({ text: input, k: 1 }))[0].metadata.expected === expected));
  return { after: spelled(scoreInterval(scores)) };
}

export const subjects = ["nearest", "random", "gepa", "mipro", "distill", NO_MODEL];

export async function measure(method) {
  const [{ cases, intents }, embedder] = [intentCases(), await embedderFolder()];
  if (method === NO_MODEL) return withNoModel(cases, embedder);
  const system = `You sort the questions of a bank's customers. Answer with exactly one of these labels, and nothing else:\n${intents.join(", ")}`;
  const [folder, server] = [
    mkdtempSync(join(tmpdir(), "victor-bench-")),
    await startLlamaCpp({ model: MODEL, contextWindow: 4096 }),
  ];
  try {
    writeFileSync(join(folder, "cases.jsonl"), cases.map((own) => JSON.stringify(own)).join("\n"));
    const settings = {
      cases: "cases.jsonl",
      scorers: ["exact"],
      harnesses: { plain: { max_tokens: 24 } },
      optimize: { sections: { system }, method, budget: BUDGET },
    };
    writeFileSync(join(folder, "intents.json"), JSON.stringify(settings));
    const flags = [
      "--model",
      `llamacpp:${MODEL}`,
      "--base-url",
      server.baseURL,
      "--embedder",
      embedder,
      "--json",
    ];
    const run = promisify(execFile)(process.execPath, [MAIN, "optimize", "intents.json", ...flags], {
      cwd: folder,
    });
    run.child.stderr.pipe(process.stderr);
    const { wall } = await timed(() => run);
    const { before, after, judgement, version, validation, examples, rollouts, usage } = JSON.parse(
      (await run).stdout,
    );
    console.error(JSON.stringify({ validation, examples }));
    return {
      before: spelled(before),
      after: spelled(after),
      gain: 100 * judgement.difference.mean,
      "its interval": spelled(judgement.difference),
      promoted: version ? "yes" : "no",
      rollouts,
      "cached, %": (100 * usage.cachedTokens) / usage.inputTokens,
      minutes: wall / 60_000,
    };
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

export const targets = ({ nearest }) => [
  ["points that nearest gains", nearest.gain, ">=", 10],
  ["its minutes", nearest.minutes, "<=", 60],
];
