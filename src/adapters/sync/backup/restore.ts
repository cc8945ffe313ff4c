import * as v from "valibot";
import { invalidArgument, messageOf, VictorError } from "../../../core/errors.js";
import { Lease } from "../../../core/journal/lease.js";
import { LOCK } from "../../../core/journal/locked.js";
import { storeFailure } from "../../../core/journal/store-failures.js";
import { isPlainObject, type Json, tryParseJson } from "../../../core/json.js";
import { checkOptions } from "../../../core/options.js";
import type { Entry, Store, ThreadInfo } from "../../../core/ports/store.js";
import { threadNamespace } from "../../../core/records/copies.js";
import { deletePlainly, wipe } from "../../../core/records/erasing-store.js";
import { clearRecords, SHORT_PAGE } from "../../../core/records/pages.js";
import { isEmpty } from "../contents.js";
import { Cipher } from "../encryption/cipher.js";
import { encryptionOf, isLocked } from "../encryption/encrypted.js";
import { type Lock, unlock } from "../encryption/lock.js";
import { Sealed } from "../encryption/sealed.js";
import { BACKUP, type BackupCounts, type BackupOptions, Checksum, LINE, type Line } from "./format.js";

/** Entries or records are stored together until they pass one of these. */
const BATCH = { characters: 1_000_000, items: 200 };
/** Far above the largest entry or record, and below what a string can hold. */
const MAX_LINE_CHARS = 200_000_000;

/**
 * Fills an empty store from the stream that `backup()` gave, and returns how much it held. A backup that is
 * damaged or cut short throws `invalid_backup`, and the store stays empty.
 */
export async function restore(
  store: Store,
  stream: ReadableStream<Uint8Array>,
  options: BackupOptions = {},
): Promise<BackupCounts> {
  checkOptions("restore()", options, ["onProgress"]);
  if (typeof stream?.getReader !== "function")
    throw invalidArgument(
      "restore() takes a ReadableStream, such as `await backup(store)` or `file.stream()`.",
    );
  if ((await isLocked(store)) || !(await isEmpty(store)))
    throw invalidArgument(
      "restore() needs an empty store. To add to one, restore into a new store and sync() the two.",
    );

  const filler = new Filler(store, options);
  try {
    for await (const [line, characters] of checkedLines(stream)) await filler.take(line, characters);
    await filler.flush(true);
    return filler.counts;
  } catch (error) {
    await filler.undo().catch(() => {}); // the first failure is the one to report
    throw storeFailure(error);
  }
}

function invalidBackup(cause: string): VictorError {
  return new VictorError("invalid_backup", `This is not a complete backup: ${cause}. Nothing was restored.`);
}

async function* textLines(stream: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const [reader, decoder] = [stream.getReader(), new TextDecoder()];
  try {
    for (let rest = "", isOver = false; !isOver; ) {
      const { value, done } = await reader
        .read()
        .catch((error) => Promise.reject(invalidBackup(`reading it failed (${messageOf(error)})`)));
      isOver = done;
      const [first, ...others] = decoder.decode(value, { stream: !done }).split(/\r|\n/);
      rest += first;
      if (rest.length > MAX_LINE_CHARS) throw invalidBackup("a line is too long");
      for (const next of others) {
        if (rest.trim()) yield rest.trim();
        rest = next;
      }
      if (done && rest.trim()) throw invalidBackup("it ends in the middle of a line");
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}

async function* checkedLines(stream: ReadableStream<Uint8Array>): AsyncGenerator<[Line, number]> {
  const checksum = new Checksum();
  let [number, hasEnded] = [0, false];
  for await (const text of textLines(stream)) {
    const line = tryParseJson(text);
    if (!number++) checkHeader(line);
    else if (hasEnded || !v.is(LINE, line)) throw invalidBackup(`line ${number} is damaged or cut`);
    else if (!("sha256" in line)) yield [line, text.length];
    else if (line.sha256 === checksum.value) hasEnded = true;
    else throw invalidBackup("its checksum is wrong, so it has been changed");
    checksum.add(text);
  }
  if (!hasEnded) throw invalidBackup(number ? "its end is missing" : "it is empty");
}

function checkHeader(header: Json | undefined): void {
  const { format, version } = isPlainObject(header) ? header : ({} as Record<string, unknown>);
  if (format === "victor-edge/thread")
    throw invalidBackup("it is the export of one thread, which importThread() reads");
  if (format !== BACKUP.format || typeof version !== "number")
    throw invalidBackup(`its first line is not a "${BACKUP.format}" header`);
  if (version !== BACKUP.version)
    throw new VictorError(
      "unsupported_format",
      `The backup has format ${version}, and this version reads ${BACKUP.version}. Upgrade victor-edge.`,
    );
}

/** Writes the lines of a backup to a store in batches, and can take all of them back. */
class Filler {
  readonly counts: BackupCounts = { threads: 0, records: 0 };
  readonly #threads = new Set<string>();
  readonly #namespaces = new Set<string>();
  /** Opens an encrypted backup for a store that has a key of its own. */
  #sealed: Sealed | undefined;
  #thread: (ThreadInfo & { lease: Lease; position: number; entries: Entry[] }) | undefined;
  #records: { namespace: string; changes: [string, Json][] } | undefined;
  #characters = 0;

  constructor(
    private readonly store: Store,
    private readonly options: BackupOptions,
  ) {}

  async take(line: Line, characters: number): Promise<void> {
    if ("entry" in line) await this.#takeEntry(line.entry as unknown as Entry);
    else if ("namespace" in line) await this.#takeRecord(line.namespace, line.key, line.value as Json);
    else if ("thread" in line) {
      await this.flush(true);
      if (this.#threads.has(line.thread)) throw invalidBackup(`it has thread "${line.thread}" twice`);
      const lease = new Lease(this.store, line.thread);
      this.#thread = { ...line, lease, position: 0, entries: [] };
      await lease.acquire({});
      if ((await this.store.read(line.thread, { to: 1 })).length)
        throw invalidArgument("The store was written to during the restore.");
      this.#threads.add(line.thread);
      this.counts.threads++;
    }
    this.#characters += characters;
    const items = this.#thread?.entries.length ?? this.#records?.changes.length ?? 0;
    if (this.#characters >= BATCH.characters || items >= BATCH.items) await this.flush(false);
  }

  async #takeEntry(entry: Entry): Promise<void> {
    if (!this.#thread) throw invalidBackup("an entry belongs to no thread");
    const { thread, position, entries } = this.#thread;
    entries.push(
      this.#opened((sealed) => sealed.openEntry(thread, position + entries.length, entry)) ?? entry,
    );
  }

  async #takeRecord(namespace: string, key: string, value: Json): Promise<void> {
    const secret = namespace === LOCK[0] && encryptionOf(this.store)?.secret;
    if (secret) {
      this.#sealed = new Sealed(new Cipher(await unlock(value as Lock, secret, "this backup")));
      return;
    }
    if (this.#records?.namespace !== namespace) await this.flush(true);
    this.#records ??= { namespace, changes: [] };
    this.#records.changes.push(
      this.#opened((sealed) => sealed.openRecord(namespace, key, value)) ?? [key, value],
    );
    this.counts.records += Number(namespace !== LOCK[0]);
  }

  #opened<T>(open: (sealed: Sealed) => T): T | undefined {
    try {
      return this.#sealed && open(this.#sealed);
    } catch {
      throw invalidBackup("some of its encrypted data has been changed");
    }
  }

  /** With `isLast`, nothing more of the present thread follows. */
  async flush(isLast: boolean): Promise<void> {
    const [thread, records] = [this.#thread, this.#records];
    if (records) {
      this.#namespaces.add(records.namespace);
      await this.store.records.write(records.namespace, records.changes);
    }
    if (thread?.entries.length) {
      const { lease, position, entries, status, createdAt, updatedAt } = thread;
      await lease.append({ position, entries, status, times: { createdAt, updatedAt } });
      Object.assign(thread, { position: position + entries.length, entries: [] });
    }
    if (isLast) await thread?.lease.release();
    [this.#thread, this.#records, this.#characters] = [isLast ? undefined : thread, undefined, 0];
    if (records || (thread && isLast)) this.options.onProgress?.({ ...this.counts });
  }

  async undo(): Promise<void> {
    await this.#thread?.lease.release();
    // The records go first, so that no note in them makes a deletion erase anything outside this store.
    for (const namespace of this.#namespaces)
      await clearRecords(this.store.records, namespace, undefined, SHORT_PAGE);
    for (const thread of this.#threads) {
      await deletePlainly(this.store, thread);
      // The store may have noted a copy as it deleted the thread.
      await clearRecords(this.store.records, threadNamespace(thread));
    }
    await wipe(this.store);
  }
}
