import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../results/", import.meta.url));

/** Changes are tried on `tuning`. Only `held-out` is reported. */
export const SPLIT = process.env.BENCH_SPLIT ?? "held-out";
if (!["tuning", "held-out"].includes(SPLIT)) throw new Error("BENCH_SPLIT is tuning or held-out.");

export const readJsonLines = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Runs each case, and keeps its outcome at once, so that an interrupted run goes on where it was. */
export async function runCases(name, cases, run, { atOnce = 1 } = {}) {
  mkdirSync(FOLDER, { recursive: true });
  const path = `${FOLDER}${name}.${SPLIT}.jsonl`;
  const outcomes = existsSync(path) ? readJsonLines(path) : [];
  if (outcomes.length) console.error(`Going on from ${path}. Delete it to start again.`);
  const waiting = cases.filter(({ id }) => !outcomes.some((outcome) => outcome.id === id));
  const work = async () => {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const outcome = { id: next.id, kind: next.kind, ...(await run(next)) };
      outcomes.push(outcome);
      appendFileSync(path, `${JSON.stringify(outcome)}\n`);
      console.error(`${outcomes.length}/${cases.length} ${next.id}: ${outcome.right ? "right" : "wrong"}`);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return outcomes;
}

/** How many of each kind ended right. */
export function rightByKind(outcomes) {
  const counts = {};
  for (const { kind, right } of outcomes) counts[kind] = (counts[kind] ?? 0) + Number(right);
  return Object.fromEntries(Object.entries(counts).sort());
}
