import { checkCounts, invalidArgument } from "../../errors.js";
import { getOwn } from "../../json.js";
import { checkOptions } from "../../options.js";
import type { Usage } from "../../ports/model.js";
import type { Case } from "../cases.js";
import { memoOf } from "../memo.js";
import { compare, type Judgement, type OracleOptions } from "../oracle.js";
import { type Estimate, mean, scoreInterval } from "../statistics/intervals.js";
import { checkSetup } from "../trial.js";
import { distill } from "./distill.js";
import { checkIndex, nearest, random as randomExamples } from "./examples.js";
import { type Candidate, Experiment, type ExperimentOptions, OutOfRollouts } from "./experiment.js";
import { gepa } from "./gepa.js";
import type { PromptLibrary, Sections } from "./library.js";
import { mipro } from "./mipro.js";
import { Random } from "./random.js";

const METHODS = { gepa, mipro, distill, nearest, random: randomExamples };

/** Says which prompts `optimize()` improves, on which cases, and how long it may search. */
export interface OptimizeOptions<Own extends Sections> extends ExperimentOptions<Own> {
  /** Holds the sections to start from, and gets the new version if that proves better. */
  library: PromptLibrary<Own>;
  /** The sections that may change. The default is all. */
  sections?: readonly (keyof Own & string)[];
  /**
   * Either each case has a `split`, or none has. They are then split at random: 40% to train, 30% to validate
   * and 30% to test.
   */
  cases: readonly Case[];
  /** How new prompts are searched for. The default is `gepa`. `docs/guides/evaluation.md` describes each. */
  method?: "gepa" | "mipro" | "distill" | "nearest" | "random";
  /**
   * How many rollouts the search may make, where a rollout is one run of one case. The test at the end takes
   * two more for each test case.
   */
  budget: number;
  /** With a name, results are kept in the library's store, and a run of the same name goes on from them. */
  name?: string;
  /** Seeds the random choices, such as the split of the cases. The default is 1. */
  seed?: number;
  /** How much evidence is needed to promote the new version. */
  oracle?: OracleOptions;
  /** Is called after each rollout. */
  onProgress?(progress: { done: number; total: number }): void;
}

/** What `optimize()` found: the best prompt sections, their scores, and whether they were promoted. */
export interface Optimized<Own extends Sections> {
  /** The sections that did best on the validation cases. They are the original ones if nothing beat those. */
  sections: Own;
  /** How many of the nearest examples go with them, if any. `library.examples()` shows those to an agent. */
  examples?: number;
  /** The mean validation score of each candidate in order, beginning with the original sections. */
  validation: number[];
  /** The score of the original sections on the test cases, which the search never saw. */
  before: Estimate;
  /** The score of the best sections on the same test cases. */
  after: Estimate;
  /** Whether `after` is better than `before`. The sections are promoted only on `accept`. */
  judgement: Judgement;
  /** The new version, if it was promoted. */
  version?: number;
  /** How many runs of a case were made in all. */
  rollouts: number;
  /** The tokens of those runs. */
  usage: Usage;
}

/** Searches for better prompt sections, and promotes the best only if it beats the current ones on held-out cases. */
export async function optimize<Own extends Sections>(options: OptimizeOptions<Own>): Promise<Optimized<Own>> {
  checkOptions("optimize()", options, [
    "library",
    "model",
    "teacher",
    "harness",
    "scorers",
    "concurrency",
    "signal",
    "index",
    "sections",
    "cases",
    "method",
    "budget",
    "name",
    "seed",
    "oracle",
    "onProgress",
  ]);
  const { library, cases, method = "gepa", budget, name, seed = 1, concurrency, onProgress } = options;
  checkSetup(cases, options.scorers);
  checkCounts(1, { concurrency });
  const search = getOwn(METHODS, method);
  if (!search) throw invalidArgument(`The method is one of ${Object.keys(METHODS).join(", ")}.`);
  const { version: parent, sections: start } = await library.current();
  const shown = await library.currentExamples();
  if (shown || method === "nearest") checkIndex("optimize()", options.index);
  const { sections: names = Object.keys(start) } = options;
  if (!names.length || !names.every((section) => Object.hasOwn(start, section)))
    throw invalidArgument(`The sections to change must be among: ${Object.keys(start).join(", ")}.`);
  const random = new Random(seed);
  const { train, validation, test } = splitsOf(cases, random);
  if (!(budget > 2 * validation.length))
    throw invalidArgument(
      `The budget must be over ${2 * validation.length} rollouts, which validate the start and one candidate.`,
    );

  let [done, total] = [0, budget + 2 * test.length];
  const experiment = new Experiment(
    options as ExperimentOptions,
    memoOf({ store: name ? library.store : undefined, name }),
    budget,
    () => onProgress?.({ done: ++done, total }),
    shown,
  );
  const first = await experiment.validate(start, validation);
  await search(experiment, { start, names, train, validation, random }).catch(
    (error) => error instanceof OutOfRollouts || Promise.reject(error),
  );

  const { best } = experiment;
  const [sections, { examples }] = [best.sections as Own, best];
  [experiment.limit, total] = [Infinity, done + (best === first ? 1 : 2) * test.length];
  const tested = async (own: Candidate) =>
    (await experiment.run(own.sections, test, { examples: own.examples })).map(({ score }) => score);
  const [before, after] = [await tested(first), await tested(best)];
  const judgement = compare({ ...before } as never, { ...after } as never, options.oracle);
  return {
    sections,
    examples: examples?.count,
    validation: experiment.candidates.map(({ scores }) => mean(scores)),
    before: scoreInterval(before),
    after: scoreInterval(after),
    judgement,
    version:
      judgement.verdict === "accept"
        ? await library.promote({ sections, parent, method, judgement }, examples)
        : undefined,
    rollouts: experiment.used,
    usage: await experiment.usage(),
  };
}

function splitsOf(cases: readonly Case[], random: Random) {
  const marked = cases.filter(({ split }) => split).length;
  if (marked && marked < cases.length) throw invalidArgument("Give every case a split, or none.");
  const dealt = (index: number) =>
    index < 0.4 * cases.length ? "train" : index < 0.7 * cases.length ? "validation" : "test";
  const all = marked
    ? cases
    : random.shuffled(cases).map((item, index) => ({ ...item, split: dealt(index) }) as Case);
  const of = (wanted: string) => {
    const found = all.filter(({ split }) => split === wanted);
    if (found.length) return found;
    throw invalidArgument(`There is no ${wanted} case.`);
  };
  return { train: of("train"), validation: of("validation"), test: of("test") };
}
