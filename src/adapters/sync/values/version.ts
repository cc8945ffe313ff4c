// Which of two versions of a value came from the other. A version knows how far it has seen each device's
// changes. It also has the ids of the latest, since a copied database gives two devices one name.
import * as v from "valibot";
import { compare, hashOf } from "../hash.js";

/** How many changes back a version is told apart by its id. */
const RECENT = 12;

const depths = v.record(v.string(), v.number());
export const VERSION = v.object({
  id: v.string(),
  by: v.string(),
  /** How many changes led to it. */
  depth: v.number(),
  /** The hash of the value. A deletion has none. */
  hash: v.optional(v.string()),
  /** Of two versions that neither knew of, the one with the higher rank keeps the name. */
  rank: v.optional(v.string()),
  /** The greatest depth that it has seen of each device. */
  seen: depths,
  /** The depths of the latest versions that it has seen, by their ids. */
  recent: depths,
});
export type Version = v.InferOutput<typeof VERSION>;

const topOf = (seen: Version["seen"] = {}) => Math.max(0, ...Object.values(seen));

function hasSeen({ seen, recent }: Version, { id, by, depth }: Version): boolean {
  return depth > topOf(seen) - RECENT ? id in recent : (seen[by] ?? 0) >= depth;
}

function knowing(version: Version, other: Version | undefined): Version {
  const seen = { ...version.seen };
  for (const [by, depth] of Object.entries(other?.seen ?? {})) seen[by] = Math.max(seen[by] ?? 0, depth);
  const recent = Object.entries({ ...other?.recent, ...version.recent }).filter(
    ([, depth]) => depth > topOf(seen) - RECENT,
  );
  return { ...version, seen, recent: Object.fromEntries(recent) };
}

/** The version that a device makes by changing `old`. */
export function changed(old: Version | undefined, by: string, hash?: string, rank?: string): Version {
  const depth = topOf(old?.seen) + 1;
  const id = hashOf(JSON.stringify([old?.id, by, depth, hash]), 8);
  return knowing({ id, by, depth, hash, rank, seen: { [by]: depth }, recent: { [id]: depth } }, old);
}

/** The version that stands, and the other if it has content that nothing has replaced. A change beats a deletion. */
export function mergeVersions(a: Version | undefined, b: Version): { version: Version; loser?: Version } {
  if (!a) return { version: b };
  const [knowsB, knowsA] = [hasSeen(a, b), hasSeen(b, a)];
  const order =
    compare(Number(knowsB), Number(knowsA)) ||
    compare(Number(!!a.hash), Number(!!b.hash)) ||
    compare(a.rank ?? "", b.rank ?? "") ||
    compare(a.id, b.id);
  const [winner, other] = order < 0 ? [b, a] : [a, b];
  const isLost = !knowsA && !knowsB && other.hash && other.hash !== winner.hash;
  return { version: knowing(winner, other), loser: isLost ? other : undefined };
}
