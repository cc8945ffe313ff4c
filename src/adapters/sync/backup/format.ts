// A backup is JSON Lines: a header, the records and the entries, and last the checksum of all the lines before.
import { utf8fromStringLoose } from "@exodus/bytes/utf8.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import * as v from "valibot";

export const BACKUP = { format: "victor-edge/backup", version: 1 };

const time = v.number();
export const LINE = v.union([
  v.strictObject({ namespace: v.string(), key: v.string(), value: v.unknown() }),
  /** The entries of the thread follow it. */
  v.strictObject({
    thread: v.string(),
    status: v.picklist(["running", "paused", "done", "stopped", "failed"]),
    createdAt: time,
    updatedAt: time,
  }),
  v.strictObject({ entry: v.looseObject({ v: v.number(), type: v.string(), scope: v.string(), at: time }) }),
  v.strictObject({ sha256: v.string() }),
]);
export type Line = v.InferOutput<typeof LINE>;

/** How much a backup has, or how much of it is done. */
export interface BackupCounts {
  threads: number;
  records: number;
}

/** The options of `backup()` and `restore()`. */
export interface BackupOptions {
  /** Called after each thread, and after each batch of records. */
  onProgress?(done: BackupCounts): void;
}

export class Checksum {
  readonly #hash = sha256.create();

  /** Returns the line's bytes, with their end. */
  add(line: string): Uint8Array {
    const bytes = utf8fromStringLoose(`${line}\n`);
    this.#hash.update(bytes);
    return bytes;
  }

  get value(): string {
    return bytesToHex(this.#hash.clone().digest());
  }
}
