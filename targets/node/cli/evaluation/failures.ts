// What `victor eval` says of single cases.
import type { Report } from "../../../../src/core/evaluation/index.js";
import { note, oneLine } from "../terminal.js";

const MAX_NAMED = 10;

/** Names the trials that were errors, and then those that failed. */
export function nameFailures({ rows }: Report): void {
  const trials = rows.flatMap(({ trials: own, harness, model }) =>
    own.map((trial) => ({ ...trial, place: rows.length > 1 ? ` (${harness} on ${model})` : "" })),
  );
  const errors = trials.filter(({ error }) => error);
  const all = [...errors, ...trials.filter(({ score = 1, unrecordedCalls }) => score < 1 || unrecordedCalls)];
  for (const { case: id, place, error, feedback, score } of all.slice(0, MAX_NAMED))
    note(
      oneLine(`Case ${id}${place}: ${error?.message ?? (feedback || `It scored ${score}.`)}`, 300),
      error ? "red" : "yellow",
    );
  if (all.length > MAX_NAMED) note(`And ${all.length - MAX_NAMED} more, which --html shows.`, "yellow");
}

/** Saved cases are tests, so each one counts. With a baseline, only those that did better there. */
export function hasFailedTest({ rows }: Report, baseline: Report | undefined): boolean {
  return rows.some(({ model, harness, byCase }) => {
    const earlier =
      baseline?.rows.find((row) => row.model === model && row.harness === harness) ?? baseline?.rows[0];
    return Object.entries(byCase).some(([id, score]) => score < (earlier ? (earlier.byCase[id] ?? 0) : 1));
  });
}
