// Figures are summed ahead by the minute, hour and day, so a plot costs the same however many threads it covers.
import { getOrCreate } from "../../get-or-create.js";
import type { Json } from "../../json.js";
import type { Records } from "../../ports/store.js";
import { writeNote } from "../../records/copies.js";
import { INSPECTED, INSPECTED_KEEPER } from "../../records/inspected.js";
import { ownerNamespace } from "../../records/owners.js";
import type { Fact } from "./summary.js";
import { addTo, type Tally } from "./tally.js";

/** The buckets of a level form a ring, in which a new one takes the place of the oldest. */
export const LEVELS = {
  minute: { ms: 60_000, count: 60 },
  hour: { ms: 3_600_000, count: 7 * 24 },
  day: { ms: 86_400_000, count: 365 },
  total: { ms: Number.MAX_SAFE_INTEGER, count: 1 },
};
export type Level = keyof typeof LEVELS;

/** An app may have any number of owners, so each has buckets of their own, and this many are named in the common ones. */
export const LEADERS = 10;

export interface Bucket {
  /** Its start, in units of its level since 1970. */
  number: number;
  tally: Tally;
  model: [string, Tally][];
  tool: [string, Tally][];
  /** The numbers of the owners who used most, with their cost and tokens. */
  leaders: Leader[];
}
export type Leader = [owner: number, cost: number, tokens: number];

/** An owner is known by a number, so that erasing these two records leaves figures that name nobody. */
export const numberKey = (owner: string) => `owner-number:${owner}`;
export const nameKey = (number: number) => `owner-name:${number}`;
export const ringPrefix = (level: Level, owner?: number) => `sum:${owner ?? ""}:${level}:`;
const OWNERS = "owners";

export const byUse = (a: Leader, b: Leader) => b[1] - a[1] || b[2] - a[2];

function addNamed(list: [string, Tally][], name: string | undefined, tally: Tally): void {
  if (name === undefined) return;
  const own = list.find(([other]) => other === name);
  if (own) addTo(own[1], tally);
  else list.push([name, addTo({}, tally)]);
}

/** Adds facts to the stored buckets. Its `changes` are then written together with those of the threads. */
export class Sums {
  readonly changes = new Map<string, unknown>();
  readonly #known = new Map<string, Promise<Json | undefined>>();

  constructor(private readonly records: Records) {}

  async add({ at: given, tally, model, tool, owner }: Fact): Promise<void> {
    const now = Date.now();
    // A clock that was ahead must not take a place in the ring from the present.
    const at = Math.max(0, Math.min(given, now));
    const person = owner === undefined ? undefined : await this.#numberOf(owner);
    for (const [level, { ms, count }] of Object.entries(LEVELS) as [Level, (typeof LEVELS)[Level]][]) {
      const number = Math.floor(at / ms);
      if (number <= Math.floor(now / ms) - count) continue;
      const bucket = await this.#bucket(ringPrefix(level) + (number % count), number);
      addTo(bucket.tally, tally);
      addNamed(bucket.model, model, tally);
      addNamed(bucket.tool, tool, tally);
      if (person === undefined) continue;
      const own = await this.#bucket(ringPrefix(level, person) + (number % count), number);
      const { cost = 0, inputTokens = 0, outputTokens = 0 } = addTo(own.tally, tally);
      const leader: Leader = [person, cost, inputTokens + outputTokens];
      bucket.leaders = [...bucket.leaders.filter(([other]) => other !== person), leader]
        .sort(byUse)
        .slice(0, LEADERS);
    }
  }

  async #get(key: string): Promise<unknown> {
    return (
      this.changes.get(key) ??
      structuredClone(await getOrCreate(this.#known, key, () => this.records.get(INSPECTED, key)))
    );
  }

  async #bucket(key: string, number: number): Promise<Bucket> {
    const stored = (await this.#get(key)) as Bucket | undefined;
    const bucket =
      stored?.number === number ? stored : { number, tally: {}, model: [], tool: [], leaders: [] };
    this.changes.set(key, bucket);
    return bucket;
  }

  async #numberOf(owner: string): Promise<number> {
    const known = await this.#get(numberKey(owner));
    if (known !== undefined) return known as number;
    const number = (((await this.#get(OWNERS)) ?? 0) as number) + 1;
    for (const key of [numberKey(owner), nameKey(number)])
      await writeNote(this.records, ownerNamespace(owner), INSPECTED_KEEPER, key);
    this.changes.set(OWNERS, number).set(numberKey(owner), number).set(nameKey(number), owner);
    return number;
  }
}
