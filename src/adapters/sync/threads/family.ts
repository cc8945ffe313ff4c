// A family is every version of one thread id that any device has, and every deletion of one. Merging two is a
// pure function, which gives the same answer on each device.
import * as v from "valibot";
import { compare } from "../hash.js";
import { commonLength, hashAt, lengthOf } from "./trail.js";

const MAX_ROOT_CHARS = 480;
const BRANCH = /~((\d{1,12})-([\w-]{8}))$/;

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const COMMON = {
  /** What follows "~" in the thread's id: the position at which it parted from another, and its hash there. */
  branch: v.optional(v.pipe(v.string(), v.regex(/^\d{1,12}-[\w-]{8}$/))),
  /** Counts up when a deleted thread is stored again, as by an import. A deletion does not reach a later life. */
  life: v.optional(count),
  isLocalOnly: v.optional(v.literal(true)),
};
const LINE = v.object({
  ...COMMON,
  length: v.pipe(count, v.minValue(1)),
  hash: v.string(),
  /** How often it was handed over at this length, and the device that may go on with it. */
  holder: v.tuple([count, v.string()]),
  /** How often its title and settings were changed, and their hash. */
  details: v.optional(v.tuple([count, v.string()])),
  /** The keys of the values that it holds for a person's consent. */
  held: v.optional(v.array(v.pipe(v.string(), v.startsWith("held:")))),
});
const DELETION = v.object({ ...COMMON, trail: v.string() });
export const FAMILY = v.object({ lines: v.array(LINE), deleted: v.optional(v.array(DELETION)) });

/** One version of the thread. */
export type Line = v.InferOutput<typeof LINE>;
/** A version that was deleted, with the name that it had. */
export type Deletion = v.InferOutput<typeof DELETION>;
export type Family = v.InferOutput<typeof FAMILY>;
export type Traced = Line & { trail: string };
export type Merge = { lines: Traced[]; deleted: Deletion[] };

/** The position at which a branch parted, or -1 for the thread that has the plain id. */
export const partingOf = (branch: string | undefined) => (branch ? Number.parseInt(branch, 10) : -1);
const branchAt = (trail: string, position: number) => `${position}-${hashAt(trail, position + 1)}`;
const lifeOf = ({ life = 0 }: { life?: number }) => life;

export const threadOf = (root: string, branch: string | undefined) =>
  branch ? `${Array.from(root).slice(0, MAX_ROOT_CHARS).join("")}~${branch}` : root;

/** The family of a thread that no catalog knows. An id that only looks like a branch's is a family of its own. */
export function placeOf(thread: string, trail: string): { root: string; branch?: string } {
  const [suffix = "", branch, position] = BRANCH.exec(thread) ?? [];
  const isBranch = branch === branchAt(trail, Number(position)) && suffix !== thread;
  return isBranch ? { root: thread.slice(0, -suffix.length), branch } : { root: thread };
}

export const isDeleted = (line: Pick<Line, "length" | "hash" | "life">, deleted: readonly Deletion[]) =>
  deleted.some((own) => lifeOf(own) >= lifeOf(line) && hashAt(own.trail, line.length) === line.hash);

/** The life of a thread that has appeared here after these deletions, and so is not one that they removed. */
export function lifeAfter(deleted: readonly Deletion[], trail: string, branch: string | undefined) {
  const related = deleted.filter(
    (own) => own.trail.startsWith(trail) || (own.branch === branch && commonLength(own.trail, trail) > 0),
  );
  return related.length ? Math.max(...related.map(lifeOf)) + 1 : undefined;
}

/** No line of the result is the start of another, and no two have one name. */
export function mergeFamily(lines: readonly Traced[], deletions: readonly Deletion[]): Merge {
  const deleted = fewest(deletions);
  const living = lines.filter((line) => !isDeleted(line, deleted));
  const longest = living.filter(
    ({ trail }, index) =>
      !living.some((other, at) => other.trail.startsWith(trail) && (other.trail !== trail || at < index)),
  );
  const joined = longest.map((line) =>
    living.filter(({ trail }) => line.trail.startsWith(trail)).reduce(join, line),
  );
  return {
    lines: named(
      joined.sort((a, b) => compare(a.trail, b.trail)),
      deleted,
    ),
    deleted,
  };
}

function fewest(deletions: readonly Deletion[]): Deletion[] {
  const order = (a: Deletion, b: Deletion) =>
    compare(b.trail, a.trail) ||
    compare(lifeOf(b), lifeOf(a)) ||
    compare(a.branch ?? "", b.branch ?? "") ||
    compare(Number(!a.isLocalOnly), Number(!b.isLocalOnly));
  const kept: Deletion[] = [];
  for (const own of [...deletions].sort(order)) {
    const covers = (other: Deletion) =>
      other.branch === own.branch && lifeOf(other) >= lifeOf(own) && other.trail.startsWith(own.trail);
    if (!kept.some(covers)) kept.push(own);
  }
  return kept;
}

export const later = <Pair extends [number, string] | undefined>(a: Pair, b: Pair) =>
  !a || (b && (compare(b[0], a[0]) || compare(b[1], a[1])) > 0) ? b : a;

/** A line, with what is known of a shorter or equal version of it. */
function join(line: Traced, other: Traced): Traced {
  const isEqual = other.length === line.length;
  const held = isEqual ? line.held?.filter((key) => other.held?.includes(key)) : line.held;
  return {
    ...line,
    branch: partingOf(other.branch) > partingOf(line.branch) ? other.branch : line.branch,
    life: Math.max(lifeOf(line), lifeOf(other)) || undefined,
    holder: isEqual ? later(line.holder, other.holder) : line.holder,
    details: later(line.details, other.details),
    held: held?.length ? held : undefined,
  };
}

/**
 * Of the lines that claim one name, the first keeps it, unless it continues a thread that was deleted under that
 * name. Each other moves on to the name of the place where it parted. A line never moves back.
 */
function named(lines: Traced[], deleted: readonly Deletion[]): Traced[] {
  const result = lines.map((line) => ({ ...line }));
  for (let hasMoved = true; hasMoved; ) {
    hasMoved = false;
    const move = (line: Traced, position: number) => {
      if (position <= partingOf(line.branch) || position >= lengthOf(line.trail)) return;
      line.branch = branchAt(line.trail, position);
      hasMoved = true;
    };
    for (const line of result) {
      const earlier = deleted.filter((own) => own.branch === line.branch && lifeOf(own) >= lifeOf(line));
      move(line, Math.max(0, ...earlier.map(({ trail }) => commonLength(trail, line.trail))) || -1);
    }
    if (hasMoved) continue;
    for (const line of result) {
      const first = result.find(({ branch }) => branch === line.branch) as Traced;
      if (first !== line) move(line, commonLength(first.trail, line.trail));
    }
  }
  return result;
}

/** The family as it is compared and sent. */
export function headOf({ lines, deleted }: Merge): Family {
  return {
    lines: lines.map(({ length, hash, branch, life, isLocalOnly, holder, details, held }) => ({
      length,
      hash,
      branch,
      life,
      isLocalOnly,
      holder,
      details,
      held,
    })),
    deleted: deleted.length ? deleted : undefined,
  };
}
