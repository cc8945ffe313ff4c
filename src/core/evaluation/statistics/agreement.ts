import { invalidArgument } from "../../errors.js";
import { sum } from "./intervals.js";

/** What one judge said of one item. */
export type Label = string | number | boolean;

function tally(labels: readonly Label[]): Map<Label, number> {
  const counts = new Map<Label, number>();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

/**
 * Measures how far two raters agree beyond chance, where 1 is full agreement and 0 is chance. It is NaN if
 * both always give one and the same label.
 */
export function cohensKappa(first: readonly Label[], second: readonly Label[]): number {
  const { length } = first;
  if (!length || length !== second.length) throw invalidArgument("Both raters need a label for each item.");
  const observed = first.filter((label, index) => label === second[index]).length / length;
  const others = tally(second);
  const chance =
    sum(Array.from(tally(first), ([label, count]) => count * (others.get(label) ?? 0))) / length ** 2;
  return (observed - chance) / (1 - chance);
}

/**
 * Measures how far any number of raters agree beyond chance, where 1 is full agreement and 0 is chance. Each
 * rater is a list of labels, with `null` for an item that it did not rate.
 */
export function krippendorffsAlpha(
  raters: readonly (readonly (Label | null | undefined)[])[],
  level: "nominal" | "ordinal" | "interval" = "nominal",
): number {
  const length = raters[0]?.length;
  if (raters.length < 2 || raters.some((rater) => rater.length !== length))
    throw invalidArgument("Give two or more raters, with lists of one length.");
  const units = Array.from({ length: length ?? 0 }, (_, item) =>
    raters.flatMap((rater) => rater[item] ?? []),
  ).filter((unit) => unit.length > 1);
  const all = units.flat();
  if (level !== "nominal" && !all.every(Number.isFinite))
    throw invalidArgument(`At the ${level} level, labels are numbers.`);
  // The ordinal distance is the interval one between mid-ranks.
  const ranks = level === "ordinal" ? midRanks(all as number[]) : undefined;

  /** The distances of all ordered pairs, over one less than their count. */
  const disagreement = (labels: readonly Label[]) => {
    const count = labels.length;
    if (level === "nominal")
      return (count ** 2 - sum([...tally(labels).values()].map((same) => same ** 2))) / (count - 1);
    const values = labels.map((label) => ranks?.get(label) ?? (label as number));
    const centre = sum(values) / count;
    return (2 * count * sum(values.map((value) => (value - centre) ** 2))) / (count - 1);
  };
  return 1 - sum(units.map(disagreement)) / disagreement(all);
}

function midRanks(values: readonly number[]): Map<Label, number> {
  const ranks = new Map<Label, number>();
  let below = 0;
  for (const [value, count] of tally(values.toSorted((a, b) => a - b))) {
    ranks.set(value, below + count / 2);
    below += count;
  }
  return ranks;
}
