import { fromBase64, toBase64 } from "../../core/bytes.js";
import { VictorError } from "../../core/errors.js";
import type { Entry } from "../../core/journal/entry.js";
import type { Files } from "../../core/ports/files.js";
import type { Change, Content } from "./change.js";

/** The data of a `files` entry, which has one of these. */
export interface FilesEntry {
  /** Each file that a preview showed, with its fingerprint then. */
  previewed?: [path: string, fingerprint: string][];
  /** Stored just before the changes are made. */
  changed?: Reversal[];
  /** The positions in the thread of the entries whose changes were undone. */
  undone?: number[];
}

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

const bytesOf = (content: Content = "") =>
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

/** What takes back the latest turn that changed files and was not undone, and the entries that this covers. */
export async function planUndo(entries: readonly Entry[], files: Files) {
  const standing = latestChanges(entries);
  if (!standing.size) throw new VictorError("nothing_to_undo", "No file changes are left to undo.");

  const changes = new Map<string, Change>();
  for (const reversal of [...standing.values()].flat().reverse()) {
    const { path, mode } = reversal;
    let change = changes.get(path);
    if (!change) {
      const now = (await files.stat(path)) && (await files.read(path));
      change = { path, before: now, after: now };
    }
    changes.set(path, { ...change, after: await reversed(change.after, reversal), mode });
  }
  const real = [...changes.values()].filter(({ before, after }) => before !== after);
  return { changes: real, undone: [...standing.keys()] };
}

function latestChanges(entries: readonly Entry[]): Map<number, Reversal[]> {
  const turns = [new Map<number, Reversal[]>()];
  entries.forEach(({ type, scope, data }, position) => {
    if (type === "run.start" && !scope && turns.at(-1)?.size) turns.push(new Map());
    if (type !== "files") return;
    const { changed, undone = [] } = data as FilesEntry;
    if (changed) turns.at(-1)?.set(position, changed);
    for (const gone of undone) turns.findLast((turn) => turn.has(gone))?.delete(gone);
  });
  return turns.findLast(({ size }) => size) ?? new Map();
}

async function reversed(content: Content | undefined, reversal: Reversal): Promise<Content | undefined> {
  const fingerprint = await fingerprintOf(content);
  // A crash or a failure came between the entry and the write.
  if (fingerprint === reversal.before) return content;
  if (fingerprint !== reversal.after) {
    const problem = `"${reversal.path}" has changed since, and undoing would lose that.`;
    throw new VictorError("file_changed", `${problem} Nothing was undone.`);
  }
  if (reversal.before === ABSENT) return undefined;
  const [bytes, [head, tail]] = [bytesOf(content), reversal.kept];
  const pieces = [bytes.slice(0, head), fromBase64(reversal.replaced), bytes.slice(bytes.length - tail)];
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}
