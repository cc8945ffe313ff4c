import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import type { Change, Content } from "./change.js";

/** The data of a `files` entry, which has one of these. */
export interface FilesEntry {
  /** Each file that a preview showed, with its fingerprint then. */
  previewed?: [path: string, fingerprint: string][];
  /** With `previewed`: a digest of the arguments, which an approver may then replace. */
  input?: string;
  /** With `previewed`: a digest of the lines that were shown as removed and added. */
  lines?: string;
  /** Stored just before the changes are made. */
  changed?: Reversal[];
  /** The positions in the thread of the entries whose changes were undone. */
  undone?: number[];
  /** With `undone`: the paths. */
  restored?: string[];
  /** The positions of the commands of which an undo said that it cannot take them back. */
  told?: number[];
  /** With `told`: what it said. */
  refusal?: string;
  /** The files that changed while a command ran. */
  touched?: string[];
}

/** The scope of the agent that made the call in `scope`. */
export const callerOf = (scope: string) => scope.slice(0, Math.max(scope.lastIndexOf("/"), 0));

/** How to get a file back. It holds only the part that was replaced, so it grows with the change and not the file. */
export interface Reversal {
  path: string;
  /** Fingerprints. */
  before: string;
  after: string;
  /** How many bytes at the start and at the end stayed the same. */
  kept: [head: number, tail: number];
  /** What was between them, in base64. */
  replaced: string;
  mode?: number;
}

const ABSENT = "";

export const bytesOf = (content: Content = "") =>
  typeof content === "string" ? new TextEncoder().encode(content) : content;

export async function fingerprintOf(content: Content | undefined): Promise<string> {
  if (content === undefined) return ABSENT;
  const digest = await crypto.subtle.digest("SHA-256", bytesOf(content) as Uint8Array<ArrayBuffer>);
  return toBase64(new Uint8Array(digest, 0, 12));
}

export async function reversalOf({ path, before, after, mode }: Change): Promise<Reversal> {
  const [old, next] = [bytesOf(before), bytesOf(after)];
  const shared = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === next[head]) head++;
  while (head + tail < shared && old[old.length - 1 - tail] === next[next.length - 1 - tail]) tail++;
  return {
    path,
    before: await fingerprintOf(before),
    after: await fingerprintOf(after),
    kept: [head, tail],
    replaced: toBase64(old.subarray(head, old.length - tail)),
    mode,
  };
}

/** What a file held before these changes to it, the oldest first. Nothing if it has changed in another way. */
export async function reversed(now: Content | undefined, reversals: readonly Reversal[]) {
  const [first] = reversals as [Reversal];
  let content = now;
  for (const { before, after, kept, replaced } of reversals.toReversed()) {
    const fingerprint = await fingerprintOf(content);
    // An undo that was cut short has restored it already.
    if (fingerprint === first.before) break;
    // A crash or a failure came between the entry and the write.
    if (fingerprint === before) continue;
    if (fingerprint !== after) return undefined;
    const [bytes, [head, tail]] = [bytesOf(content), kept];
    const pieces = [bytes.slice(0, head), fromBase64(replaced), bytes.slice(bytes.length - tail)];
    content = before === ABSENT ? undefined : new Uint8Array(await new Blob(pieces).arrayBuffer());
  }
  return { content, mode: first.mode };
}
