import { ulid } from "ulid";
import { nameOf } from "../agent/attempt.js";
import type { MaybePromise } from "../async.js";
import { checkCounts, invalidArgument } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { createThread } from "../journal/create-thread.js";
import { EVALUATED } from "../journal/trial.js";
import { checkOptions, pick } from "../options.js";
import { type Model, sumUsage, type Usage } from "../ports/model.js";
import type { Store } from "../ports/store.js";
import type { Case } from "./cases.js";
import { memoOf, type Resumable } from "./memo.js";
import { compare, type Judgement, type OracleOptions, type Scores } from "./oracle.js";
import type { Scorer } from "./scorers.js";
import { type Estimate, mean, scoreInterval } from "./statistics/intervals.js";
import { checkSetup, type Harness, inPool, runTrial, type Trial } from "./trial.js";

/** Says what `evaluate()` runs, and how it scores and compares the results. */
export interface EvaluateOptions extends Resumable {
  cases: readonly Case[];
  /** The models to try. Each runs every case in every harness. */
  models: readonly Model[];
  /**
   * The agent settings to try, by name. The others are compared with the first. A function makes the settings
   * anew for each trial, such as for a fresh workspace. The default is an agent with no tools or prompt.
   */
  harnesses?: Readonly<Record<string, Harness | ((item: Case, model: Model) => MaybePromise<Harness>)>>;
  /** The scorers, by name. A trial's score is the mean of theirs. */
  scorers: Readonly<Record<string, Scorer>>;
  /** An earlier report. Each row is then compared with the same row there, and not with the first harness. */
  baseline?: Pick<Report, "rows">;
  /** How much evidence a comparison needs to call a row better or worse. */
  oracle?: OracleOptions;
  /** How often each case is run. The default is 1. */
  repeats?: number;
  /** How many trials run at once. The default is 1. */
  concurrency?: number;
  /** Live objects, which tools, middleware and a `system` function get as `ctx.context`. */
  context?: unknown;
  /** Keeps the run of each trial as a thread of this store, for the inspector. */
  runs?: Store;
  signal?: AbortSignal;
  /** Is called after each trial. */
  onProgress?(progress: { done: number; total: number }): void;
}

/** The results of one model in one harness, as a row of a `Report`. */
export interface Row {
  model: string;
  harness: string;
  /** The mean score of the cases, with its 95% interval. It is absent if every trial was an error. */
  score?: Estimate;
  /** The score of each case by its id, as the mean of its repeats. */
  byCase: Scores;
  /** How many trials ended in an error, and so have no score. */
  errors: number;
  usage: Usage;
  /** How long a trial took on average. */
  durationMs: number;
  /** Whether the row is better or worse than the harness or baseline that `against` names. */
  judgement?: Judgement & { against: string };
  trials: Trial[];
}

/**
 * What `evaluate()` returns: a row for each pair of model and harness. Show it with `reportTable()` or
 * `reportPage()`.
 */
export interface Report {
  /** What each case asked, and what it expected. */
  cases?: Pick<Case, "id" | "input" | "expected" | "calls">[];
  rows: Row[];
}

/**
 * Measures how well agents do a set of tasks. It runs each case on each pair of model and harness, scores the
 * results, and compares the harnesses.
 *
 * @example
 * ```ts
 * import { evaluate, scorers } from "victor-edge/evaluation";
 * import { ollama } from "victor-edge/providers";
 *
 * const { rows } = await evaluate({
 *   cases: [{ id: "capital", input: "What is the capital of Norway?", expected: "Oslo" }],
 *   models: [ollama("qwen3:4b")],
 *   scorers: { contains: scorers.contains },
 * });
 * ```
 */
export async function evaluate(options: EvaluateOptions): Promise<Report> {
  checkOptions("evaluate()", options, [
    "cases",
    "models",
    "harnesses",
    "scorers",
    "baseline",
    "oracle",
    "repeats",
    "concurrency",
    "context",
    "runs",
    "signal",
    "onProgress",
    "store",
    "name",
  ]);
  const {
    cases,
    models,
    harnesses = { plain: {} },
    scorers,
    repeats = 1,
    concurrency = 1,
    signal,
    onProgress,
  } = options;
  checkSetup(cases, scorers);
  checkCounts(1, { repeats, concurrency });
  if (!models?.length || new Set(models.map(nameOf)).size < models.length)
    throw invalidArgument("Give one or more models, each once.");
  const memo = memoOf(options);
  // A harness that is given saved cases has real tools, which must not run for a case that was added by hand.
  const unrecorded = cases.some(({ recorded }) => recorded) ? { recorded: {} } : {};
  const wanted = cases
    .map((item): Case => ({ ...item, ...(!item.recorded && unrecorded) }))
    .flatMap((item) => Array.from({ length: repeats }, (_, repeat) => ({ item, repeat })));
  const total = wanted.length * models.length * Object.keys(harnesses).length;
  let done = 0;

  const rows: Row[] = [];
  // One pair after another, so that a server keeps its model loaded and its prefix cached.
  for (const model of models) {
    for (const [name, given] of Object.entries(harnesses)) {
      const trials = await inPool(wanted, concurrency, async ({ item, repeat }) => {
        const harness = typeof given === "function" ? await given(item, model) : given;
        const about = [
          nameOf(model),
          name,
          typeof harness.system === "string" && harness.system,
          item,
          repeat,
          Object.keys(scorers),
        ];
        const trial = await memo(
          about,
          async () => {
            const { trial, entries } = await runTrial(model, harness, item, scorers, signal, options.context);
            if (!options.runs || !entries.length) return trial;
            return { ...trial, thread: await createThread(options.runs, EVALUATED + ulid(), entries) };
          },
          ({ error }) => !error,
        );
        onProgress?.({ done: ++done, total });
        return trial;
      });
      rows.push(rowOf(nameOf(model), name, trials));
    }
  }
  return {
    rows: rows.map((row) => ({ ...row, judgement: judgementOf(row, rows, options) })),
    cases: cases.map((item) => pick(item, ["id", "input", "expected", "calls"])),
  };
}

function rowOf(model: string, harness: string, trials: Trial[]): Row {
  const scored = trials.filter(({ error }) => !error) as Required<Trial>[];
  const repeats = new Map<string, number[]>();
  for (const trial of scored) getOrCreate(repeats, trial.case, () => []).push(trial.score);
  const byCase = Object.fromEntries(Array.from(repeats, ([id, scores]) => [id, mean(scores)]));
  return {
    model,
    harness,
    score: scored.length ? scoreInterval(Object.values(byCase)) : undefined,
    byCase,
    errors: trials.length - scored.length,
    usage: sumUsage(scored.map(({ usage }) => usage)),
    durationMs: mean(scored.map(({ durationMs }) => durationMs)) || 0,
    trials,
  };
}

function judgementOf(
  row: Row,
  rows: readonly Row[],
  { baseline, oracle }: EvaluateOptions,
): Row["judgement"] {
  const own = baseline?.rows.find(({ model, harness }) => model === row.model && harness === row.harness);
  // With one row on each side, the change may be the model itself.
  const earlier = own ?? (rows.length === 1 && baseline?.rows.length === 1 ? baseline.rows[0] : undefined);
  const other = earlier ?? rows.find(({ model }) => model === row.model);
  if (!other || other === row) return undefined;
  return { ...compare(other.byCase, row.byCase, oracle), against: earlier ? "baseline" : other.harness };
}
