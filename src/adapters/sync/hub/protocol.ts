// What a device and a hub say to each other, all at one route. The hub keeps items by name. Each has a head, which
// is replaced, and parts, which are added. It reads neither, so they may be encrypted.
import * as v from "valibot";

export const HUB_FORMAT = 1;
export const HUB_PATH = "/sync";
/** The id of the lock of a hub whose data is in the clear. */
export const IN_THE_CLEAR = "clear";
/** A request or a reply ends once it has passed this size, or has this many items. */
export const BATCH = { bytes: 500_000, items: 64 };
/** A part travels in pieces of about this many characters. */
export const PIECE_CHARS = 100_000;

const id = v.pipe(v.string(), v.regex(/^[\w-]{1,32}$/));
const count = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(1e12 - 1));
const short = v.pipe(v.string(), v.maxLength(200));
const few = <Item extends v.GenericSchema>(item: Item) =>
  v.optional(v.pipe(v.array(item), v.maxLength(BATCH.items)));

const LOCK = v.strictObject({
  id,
  /** The key of the owner's data, encrypted with their passphrase. A request has it only to store it. */
  key: v.optional(v.strictObject({ v: count, salt: v.optional(short), iv: short, key: short })),
});
const PIECE = v.strictObject({
  part: id,
  index: count,
  count,
  text: v.pipe(v.string(), v.maxLength(5 * PIECE_CHARS)),
});
const READ = v.strictObject({
  name: id,
  generation: id,
  /** Parts that end at or before this position are left out. */
  from: count,
  /** From an earlier reply that stopped short. */
  next: v.optional(v.tuple([short, count])),
});
const WRITE = v.strictObject({
  name: id,
  /** The version that the item must still have. It is 0 for a new one. */
  version: count,
  piece: v.optional(PIECE),
  /** It comes with the last piece of a part, or alone. Parts of another generation are dropped. */
  commit: v.optional(v.strictObject({ head: v.string(), generation: id, to: count })),
});
export const HUB_REQUEST = v.strictObject({
  v: count,
  lock: LOCK,
  /** Stands for the changes that the device has seen. */
  cursor: v.optional(short),
  /** Asks for the items that changed after the cursor. */
  changes: v.optional(v.boolean()),
  heads: few(id),
  reads: few(READ),
  writes: few(WRITE),
});

export type HubRequest = v.InferOutput<typeof HUB_REQUEST>;
export type HubLock = v.InferOutput<typeof LOCK>;
export type Piece = v.InferOutput<typeof PIECE>;
export type Read = v.InferOutput<typeof READ>;
export type Write = v.InferOutput<typeof WRITE>;

export type HubItem = {
  version: number;
  head?: string;
  generation?: string;
  /** A part whose upload has begun, and how many of its pieces are there. */
  staged?: [part: string, count: number];
};

export interface HubReply {
  v: number;
  /** The hub has another lock than the request named, and has done nothing. */
  lock?: HubLock;
  /** The cursor is not one of this hub's, as after a restore or an erasure. It has done nothing. */
  isReset?: true;
  /** It has no lock yet. */
  isEmpty?: true;
  cursor?: string;
  hasMore?: true;
  changes?: Record<string, HubItem>;
  /** For the first of `heads`, or all of them. */
  heads?: HubItem[];
  /** For the first of `reads`, or all of them. The last may have a `next`. */
  reads?: { pieces: Piece[]; next?: Read["next"] }[];
  /** The names of the items that another device had changed first. */
  refused?: string[];
}

export const bytesOf = (value: unknown) => new TextEncoder().encode(JSON.stringify(value)).length;
