// GEPA: "Reflective Prompt Evolution Can Outperform Reinforcement Learning" (Agrawal and others, 2025).
import type { Case } from "../cases.js";
import { mean, sum } from "../statistics/intervals.js";
import type { Candidate, Experiment, Method, Rollout, Task } from "./experiment.js";
import type { Sections } from "./library.js";

const MINIBATCH = 3;
const MAX_MERGES = 5;
/** Rounds in a row that may cost no rollout, as when every case passes, before the search is over. */
const MAX_IDLE_ROUNDS = 30;

export interface Evolved extends Candidate {
  ancestors: Set<Evolved>;
  /** How many of its sections have been reflected on, so that each has its turn. */
  turns: number;
}

export const gepa: Method = async (experiment, task) => {
  const { names, train, validation, random } = task;
  const pool: Evolved[] = [{ ...experiment.best, ancestors: new Set(), turns: 0 }];
  const admit = async (sections: Sections, parents: Evolved[]) => {
    const ancestors = new Set(parents.flatMap((parent) => [parent, ...parent.ancestors]));
    pool.push({
      ...(await experiment.validate(sections, validation)),
      ancestors,
      turns: Math.max(...parents.map(({ turns }) => turns)),
    });
  };
  let [epoch, merges]: [Case[], number] = [[], 0];

  for (
    let idle = 0, used = experiment.used;
    idle < MAX_IDLE_ROUNDS;
    idle = experiment.used > used ? 0 : idle + 1, used = experiment.used
  ) {
    const wins = paretoWins(pool);
    const parent = pool[random.weighted(wins)] as Evolved;
    if (epoch.length < MINIBATCH) epoch = random.shuffled(train);
    const batch = epoch.splice(0, MINIBATCH);

    // A child that could not be validated is not worth trying.
    const before = await experiment.run(parent.sections, batch, {
      reserve: batch.length + validation.length,
    });
    if (before.every(({ score }) => score === 1)) continue;
    const name = names[parent.turns++ % names.length] as string;
    const text = await reflect(experiment, parent.sections, name, before);
    if (!text) continue;
    const child = { ...parent.sections, [name]: text };
    if (total(await experiment.run(child, batch)) <= total(before)) continue;
    await admit(child, [parent]);

    const front = pool.filter((_, index) => paretoWins(pool)[index]);
    const merged = merges < MAX_MERGES && mergeOf(random.shuffled(front), pool, task);
    if (!merged) continue;
    merges++;
    await admit(merged.sections, merged.parents);
  }
};

const total = (rollouts: readonly Rollout[]) => sum(rollouts.map(({ score }) => score));

function reflect(
  experiment: Experiment,
  sections: Sections,
  name: string,
  rollouts: readonly Rollout[],
): Promise<string> {
  const examples = rollouts.map(({ traces, score, feedback }) =>
    `${traces[name]}\nScore: ${score}. ${feedback}`.trim(),
  );
  const advice =
    "Work out why it lost points. Keep what worked, and state as general rules what the feedback teaches.";
  return experiment.improve(sections[name] as string, examples, advice);
}

/** On how many cases each is among the best. One whose every win is shared with others that remain gets none. */
export function paretoWins(pool: readonly Candidate[]): number[] {
  const fronts = (pool[0]?.scores ?? []).map((_, item) => {
    const top = Math.max(...pool.map(({ scores }) => scores[item] as number));
    return new Set(pool.filter(({ scores }) => scores[item] === top));
  });
  for (const candidate of pool.toSorted((a, b) => mean(a.scores) - mean(b.scores))) {
    if (fronts.every((front) => !front.has(candidate) || front.size > 1))
      for (const front of fronts) front.delete(candidate);
  }
  return pool.map((candidate) => fronts.filter((front) => front.has(candidate)).length);
}

/** Joins two lines that have each improved on a common ancestor, taking each section from the one that changed it. */
export function mergeOf(front: readonly Evolved[], pool: readonly Evolved[], { names }: Pick<Task, "names">) {
  for (const first of front) {
    for (const second of front) {
      const isRelated = first === second || first.ancestors.has(second) || second.ancestors.has(first);
      if (isRelated || mean(first.scores) < mean(second.scores)) continue;
      const ancestor = pool.findLast(
        (old) =>
          first.ancestors.has(old) && second.ancestors.has(old) && mean(old.scores) <= mean(second.scores),
      );
      if (!ancestor) continue;
      const taken = names
        .filter((name) => first.sections[name] === ancestor.sections[name])
        .map((name) => [name, second.sections[name]]);
      const sections: Sections = { ...first.sections, ...Object.fromEntries(taken) };
      if (!pool.some((known) => names.every((name) => known.sections[name] === sections[name])))
        return { sections, parents: [first, second] };
    }
  }
  return undefined;
}
