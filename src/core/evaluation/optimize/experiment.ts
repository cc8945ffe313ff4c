import * as v from "valibot";
import { nameOf } from "../../agent/attempt.js";
import { Session, type Setup } from "../../agent/session.js";
import type { MaybePromise } from "../../async.js";
import { VictorError } from "../../errors.js";
import { canonicalJson } from "../../json.js";
import { type Model, sumUsage, type Usage } from "../../ports/model.js";
import type { Entry } from "../../ports/store.js";
import { ask, traceOf } from "../ask.js";
import type { Case } from "../cases.js";
import type { Memo } from "../memo.js";
import type { Scorer } from "../scorers.js";
import { mean } from "../statistics/intervals.js";
import { type Harness, inPool, runTrial } from "../trial.js";
import { checkIndex, type ExampleIndex, type Examples, showingExamples } from "./examples.js";
import type { Sections } from "./library.js";
import type { Random } from "./random.js";

const MAX_SECTION_CHARS = 1500;
const REWRITTEN_CHARS = 750;
/** A trace that scores this much is worth learning from. */
export const GOOD_SCORE = 0.7;

export interface ExperimentOptions<Own extends Sections = Sections> {
  /** The model whose prompts are to be improved. It runs the cases. */
  model: Model;
  /** Writes the new prompts, and solves cases for `distill`. The default is `model`. */
  teacher?: Model;
  /**
   * Returns the agent's settings for one case, with these sections in its prompts and those of any subagents.
   */
  harness(sections: Own, item: Case): MaybePromise<Harness>;
  scorers: Readonly<Record<string, Scorer>>;
  /** How many cases run at once. The default is 1. */
  concurrency?: number;
  signal?: AbortSignal;
  /** Where examples are looked up, for the method `nearest` and for a library whose version has examples. */
  index?: ExampleIndex;
}

export interface Rollout {
  usage?: Usage;
  score: number;
  feedback: string;
  /** By section: the conversations of the agents whose system prompt has it. */
  traces: Record<string, string>;
}

export interface Candidate {
  sections: Sections;
  examples?: Examples;
  /** On each validation case. */
  scores: number[];
}

/** Ends a search. The best candidate so far stands. */
export class OutOfRollouts extends Error {}

export interface Task {
  start: Sections;
  /** The sections that may change. */
  names: readonly string[];
  train: readonly Case[];
  validation: readonly Case[];
  random: Random;
}

export type Method = (experiment: Experiment, task: Task) => Promise<void>;

/** What a method works with. Its rollouts and the teacher's words are kept, so a resumed run replays to where it was. */
export class Experiment {
  /** Each that was scored on all the validation cases, in order. */
  readonly candidates: Candidate[] = [];
  readonly #rollouts = new Map<string, Promise<Rollout>>();
  #questions = 0;

  constructor(
    private readonly options: ExperimentOptions,
    private readonly memo: Memo,
    /** How many rollouts there may be in all. */
    public limit: number,
    private readonly onRollout: () => void,
    /** Those of the current version, which every candidate has unless it brings its own. */
    private readonly examples?: Examples,
  ) {}

  get teacher(): Model {
    return this.options.teacher ?? this.options.model;
  }

  get used(): number {
    return this.#rollouts.size;
  }

  /** The earliest of those with the best mean, so that a change must win to be chosen. */
  get best(): Candidate {
    return this.candidates.reduce((best, other) => (mean(other.scores) > mean(best.scores) ? other : best));
  }

  /** All of them or none. One that was made before costs nothing. `reserve` rollouts must be left afterwards. */
  async run(
    sections: Sections,
    cases: readonly Case[],
    { model = this.options.model, reserve = 0, examples = this.examples } = {},
  ): Promise<Rollout[]> {
    const prompt = examples ? [sections, examples.id, examples.count] : sections;
    const keyOf = (item: Case) => canonicalJson([nameOf(model), prompt, item.id]);
    if (this.used + cases.filter((item) => !this.#rollouts.has(keyOf(item))).length + reserve > this.limit)
      throw new OutOfRollouts();
    return inPool(cases, this.options.concurrency ?? 1, (item) => {
      const about = [nameOf(model), prompt, item, Object.keys(this.options.scorers)];
      const rollout =
        this.#rollouts.get(keyOf(item)) ??
        this.memo(about, () => this.#roll(model, { sections, examples }, item)).finally(this.onRollout);
      this.#rollouts.set(keyOf(item), rollout);
      return rollout;
    });
  }

  /** The tokens of all the rollouts so far. */
  async usage(): Promise<Usage> {
    return sumUsage((await Promise.all(this.#rollouts.values())).flatMap(({ usage }) => usage ?? []));
  }

  async validate(
    sections: Sections,
    validation: readonly Case[],
    examples = this.examples,
  ): Promise<Candidate> {
    const rollouts = await this.run(sections, validation, { examples });
    const candidate = { sections, examples, scores: rollouts.map(({ score }) => score) };
    this.candidates.push(candidate);
    return candidate;
  }

  /** The teacher's text for this field, or nothing if it gave none that can be read. */
  write(field: string, prompt: string): Promise<string> {
    const schema = v.object({ [field]: v.pipe(v.string(), v.minLength(1), v.maxLength(MAX_SECTION_CHARS)) });
    return this.memo([nameOf(this.teacher), this.#questions++, prompt], () =>
      ask(this.teacher, prompt, schema, { temperature: 0.7, signal: this.options.signal }).then(
        (said) => (said[field] as string).trim(),
        (error) =>
          /^(?:invalid_output|agent_stopped|context_overflow)$/.test(error.code) ? "" : Promise.reject(error),
      ),
    );
  }

  /**
   * The teacher's better version of a section, or nothing. A long one is added to, since a rewrite would drop
   * most of what it says, such as a list of labels.
   */
  async improve(section: string, grounds: readonly string[], advice: string): Promise<string> {
    const isLong = section.length > REWRITTEN_CHARS;
    const task = isLong
      ? "Write one to three sentences to add to the instruction."
      : "Write a better instruction for it.";
    const prompt = [
      `An assistant had this instruction: ${JSON.stringify(section)}`,
      ...grounds,
      `${task} ${advice}`,
    ];
    const text = await this.write(isLong ? "addition" : "instruction", prompt.filter(Boolean).join("\n\n"));
    return text && isLong ? `${section}\n\n${text}` : text;
  }

  async #roll(model: Model, { sections, examples }: Omit<Candidate, "scores">, item: Case): Promise<Rollout> {
    const { scorers, signal, index } = this.options;
    const harness = await this.options.harness(sections, item);
    const showing = examples
      ? [showingExamples(checkIndex("optimize()", index), async () => examples, true)]
      : [];
    const use = [...(harness.use ?? []), ...showing] as Harness["use"];
    const { trial, entries } = await runTrial(model, { ...harness, use }, item, scorers, signal);
    const { score = 0, feedback = "", error } = trial;
    // A prompt that is too long, or leaves the model with nothing to say, has earned its 0. Any other error is no score.
    if (error && !/^(?:context_overflow|empty_reply)$/.test(error.code))
      throw new VictorError(error.code, `Case "${item.id}": ${error.message}`);
    const traces = Object.entries(sections).map(([name, text]) => [name, tracesWith(text, entries)]);
    return {
      score,
      usage: trial.usage,
      feedback: error?.message ?? feedback,
      traces: Object.fromEntries(traces),
    };
  }
}

/** So a subagent's section is learnt from what that subagent saw. One that is in no system prompt gets the root's trace. */
function tracesWith(section: string, entries: readonly Entry[]): string {
  const setups = entries.filter(
    ({ type, data }) =>
      type === "agent.setup" && section && (data as unknown as Setup).system?.includes(section),
  );
  const paths = new Set(setups.length ? setups.map(({ scope }) => scope) : [""]);
  return Array.from(paths, (path) => traceOf(new Session({ path, entries }).transcript)).join("\n");
}
