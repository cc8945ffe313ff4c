// MIPROv2: "Optimizing Instructions and Demonstrations for Multi-Stage Language Model Programs" (Opsahl-Ong and others, 2024).
import { getOrCreate } from "../../get-or-create.js";
import { mean, sum } from "../statistics/intervals.js";
import { type Experiment, GOOD_SCORE, type Method, type Rollout, type Task } from "./experiment.js";
import type { Sections } from "./library.js";
import type { Random } from "./random.js";

const EXAMPLES = 3;
const MAX_EXAMPLE_CHARS = 800;
const TIPS = [
  "Keep it short and clear.",
  "Describe the task in detail.",
  "Give the assistant a fitting persona.",
  "Say what mistakes to avoid.",
];
const MINIBATCH = 10;
const FULL_EVERY = 4;
const RANDOM_TRIALS = 4;
const MAX_TRIALS = 200;
/** For the Parzen estimator: the share of trials that count as good, and how many draws it chooses among. */
const [GOOD_SHARE, DRAWS] = [0.25, 24];

/** An index into each list of options. */
type Choice = number[];
type Tried = { choice: Choice; score: number };

/** Bootstraps examples, proposes instructions that are grounded in them, and searches their combinations. */
export const mipro: Method = async (experiment, task) => {
  const { start, names, validation, random } = task;
  const successes = await bootstrap(experiment, task);
  const summary = await experiment.write(
    "summary",
    `Say in two sentences what these tasks have in common:\n${task.train
      .slice(0, 10)
      .map(({ input }) => JSON.stringify(input.slice(0, 300)))
      .join("\n")}`,
  );

  // Two lists for each section: its instructions, and its sets of examples. The first of each changes nothing.
  const options: string[][] = [];
  for (const name of names) {
    const examples = successes
      .flatMap(({ traces }) => traces[name] ?? [])
      .filter((trace) => trace && trace.length <= MAX_EXAMPLE_CHARS);
    const sets = TIPS.map((_, index) =>
      random
        .shuffled(examples)
        .slice(0, 1 + (index % EXAMPLES))
        .join("\n\n"),
    );
    const instructions = [start[name] as string];
    for (const [index, tip] of TIPS.entries()) {
      const grounds = [`The tasks: ${summary}`, sets[index] ? `Done well:\n${sets[index]}` : ""];
      instructions.push(
        (await experiment.improve(start[name] as string, grounds, tip)) || (start[name] as string),
      );
    }
    options.push(
      [...new Set(instructions)],
      [...new Set(["", ...sets.map((set) => set && `\n\nExamples:\n\n${set}`)])],
    );
  }
  const sectionsOf = (choice: Choice): Sections => {
    const picked = options.map((list, index) => list[choice[index] as number]);
    return {
      ...start,
      ...Object.fromEntries(
        names.map((name, index) => [name, `${picked[2 * index]}${picked[2 * index + 1]}`]),
      ),
    };
  };

  const tried: Tried[] = [{ choice: options.map(() => 0), score: mean(experiment.best.scores) }];
  const validated = new Set([`${tried[0]?.choice}`]);
  async function validateBest(): Promise<void> {
    const scores = new Map<string, number[]>();
    for (const { choice, score } of tried)
      if (!validated.has(`${choice}`)) getOrCreate(scores, `${choice}`, () => []).push(score);
    const [key] = [...scores].sort((a, b) => mean(b[1]) - mean(a[1]))[0] ?? [];
    if (!key) return;
    validated.add(key);
    const choice = key.split(",").map(Number);
    tried.push({ choice, score: mean((await experiment.validate(sectionsOf(choice), validation)).scores) });
  }

  const size = Math.min(MINIBATCH, Math.ceil(validation.length / 2));
  for (
    let trial = 1;
    trial <= MAX_TRIALS && experiment.used + size + validation.length <= experiment.limit;
    trial++
  ) {
    const choice = suggest(
      options.map(({ length }) => length),
      trial <= RANDOM_TRIALS ? [] : tried,
      random,
    );
    const rollouts = await experiment.run(sectionsOf(choice), random.shuffled(validation).slice(0, size));
    tried.push({ choice, score: mean(rollouts.map(({ score }) => score)) });
    if (trial % FULL_EVERY === 0) await validateBest();
  }
  await validateBest();
};

/** Successful traces of the teacher on training cases, for at most a quarter of the budget. */
export async function bootstrap(experiment: Experiment, { start, train, random }: Task): Promise<Rollout[]> {
  const successes: Rollout[] = [];
  for (const item of random.shuffled(train).slice(0, Math.floor(experiment.limit / 4))) {
    successes.push(
      ...(await experiment.run(start, [item], { model: experiment.teacher })).filter(
        ({ score }) => score >= GOOD_SCORE,
      ),
    );
    if (successes.length === 2 * EXAMPLES) break;
  }
  return successes;
}

/** A tree-structured Parzen estimator: of draws that resemble the good trials, the one that least resembles the rest. */
function suggest(sizes: readonly number[], tried: readonly Tried[], random: Random): Choice {
  const ranked = tried.toSorted((a, b) => b.score - a.score);
  const cut = Math.ceil(GOOD_SHARE * ranked.length);
  const densityOf = (group: readonly Tried[]) =>
    sizes.map((size, axis) =>
      Array.from(
        { length: size },
        (_, option) =>
          (1 + group.filter(({ choice }) => choice[axis] === option).length) / (size + group.length),
      ),
    );
  const [good, bad] = [densityOf(ranked.slice(0, cut)), densityOf(ranked.slice(cut))];
  const meritOf = (choice: Choice) =>
    sum(
      choice.map((option, axis) =>
        Math.log((good[axis]?.[option] as number) / (bad[axis]?.[option] as number)),
      ),
    );
  const draws = Array.from({ length: DRAWS }, () => good.map((weights) => random.weighted(weights)));
  return draws.reduce((best, draw) => (meritOf(draw) > meritOf(best) ? draw : best));
}
