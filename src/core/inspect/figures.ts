// Figures over time, from the index's buckets.
import { getOrCreate } from "../get-or-create.js";
import type { Records } from "../ports/store.js";
import { INSPECTED } from "../records/inspected.js";
import {
  type Bucket,
  byUse,
  LEADERS,
  LEVELS,
  type Leader,
  type Level,
  nameKey,
  numberKey,
  ringPrefix,
} from "./index/buckets.js";
import { addTo, type Figures, figuresOf, type Tally } from "./index/tally.js";

/** The level of each span's points, and how many it has. */
export const SPANS = {
  hour: ["minute", 60],
  day: ["hour", 24],
  week: ["hour", 7 * 24],
  month: ["day", 30],
  year: ["day", 365],
  all: ["total", 1],
} satisfies Record<string, [Level, number]>;
export const GROUPINGS = ["model", "tool", "owner"] as const;

export interface FiguresQuery {
  span: keyof typeof SPANS;
  by?: (typeof GROUPINGS)[number];
  /** Only this owner's. It does not go with `by`. */
  owner?: string;
}

/** The figures of one model, tool or owner. The series that has no name is that of all the other owners. */
export interface Series {
  name?: string;
  total: Figures;
  /** Only the times at which something happened. `at` is where the point's minute, hour or day begins. */
  points: (Figures & { at: number })[];
}

export interface FiguresOverTime extends Omit<Series, "name"> {
  /** Where the first point and the last could begin. */
  from: number;
  to: number;
  stepMs: number;
  /** The one that cost most comes first, or else the one that was used most. */
  series: Series[];
}

/** Tallies by the number of their bucket. */
export type Line = Map<number, Tally>;

export const totalOf = (line: Line) => [...line.values()].reduce((sum, tally) => addTo(sum, tally), {});

export async function readLines(records: Records, { span, by, owner }: FiguresQuery) {
  const [level, count] = SPANS[span];
  const last = Math.floor(Date.now() / LEVELS[level].ms);
  const bucketsOf = async (person?: number) =>
    (await records.list(INSPECTED, { prefix: ringPrefix(level, person) }))
      .map(([, bucket]) => bucket as unknown as Bucket)
      .filter(({ number }) => number > last - count && number <= last)
      .sort((a, b) => a.number - b.number);
  const lineOf = (buckets: Bucket[]): Line => new Map(buckets.map(({ number, tally }) => [number, tally]));

  const person =
    owner === undefined ? undefined : Number((await records.get(INSPECTED, numberKey(owner))) ?? 0);
  const buckets = await bucketsOf(person);
  const named = new Map<string | undefined, Line>();
  if (by === "owner") {
    const rest: Line = structuredClone(lineOf(buckets));
    for (const [leader] of leadersOf(buckets)) {
      const name = await records.get(INSPECTED, nameKey(leader));
      if (name === undefined) continue; // erased
      const line = lineOf(await bucketsOf(leader));
      named.set(`${name}`, line);
      for (const [number, tally] of line) addTo(rest.get(number) ?? {}, tally, -1);
    }
    const others = [...rest].filter(([, { cost: _, ...sums }]) =>
      Object.values(sums).some((sum) => sum > 0.5),
    );
    if (others.length) named.set(undefined, new Map(others));
  } else if (by)
    for (const bucket of buckets)
      for (const [name, tally] of bucket[by])
        getOrCreate(named, name, () => new Map()).set(bucket.number, tally);
  return { all: lineOf(buckets), named, first: last - count + 1, last };
}

/** The owners who used most, going by the buckets in which they were among the leaders. */
function leadersOf(buckets: readonly Bucket[]): Leader[] {
  const sums = new Map<number, Leader>();
  for (const [owner, cost, tokens] of buckets.flatMap(({ leaders }) => leaders)) {
    const [, costs = 0, all = 0] = sums.get(owner) ?? [];
    sums.set(owner, [owner, costs + cost, all + tokens]);
  }
  return [...sums.values()].sort(byUse).slice(0, LEADERS);
}

export async function readFigures(records: Records, query: FiguresQuery): Promise<FiguresOverTime> {
  const { all, named, first, last } = await readLines(records, query);
  const stepMs = LEVELS[SPANS[query.span][0]].ms;
  const seriesOf = (line: Line) => ({
    total: figuresOf(totalOf(line)),
    points: Array.from(line, ([number, tally]) => ({ at: number * stepMs, ...figuresOf(tally) })),
  });
  const uses = ({ total }: Series) => total.modelCalls + total.toolCalls;
  const series = Array.from(named, ([name, line]): Series => ({ name, ...seriesOf(line) })).sort(
    (a, b) =>
      Number(a.name === undefined) - Number(b.name === undefined) ||
      (b.total.cost ?? 0) - (a.total.cost ?? 0) ||
      uses(b) - uses(a),
  );
  if (query.span === "all") {
    const { total } = seriesOf(all);
    return {
      from: 0,
      to: Date.now(),
      stepMs: 0,
      total,
      points: [],
      series: series.map((own) => ({ ...own, points: [] })),
    };
  }
  return { from: first * stepMs, to: last * stepMs, stepMs, ...seriesOf(all), series };
}
