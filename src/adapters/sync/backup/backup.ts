import { LOCK } from "../../../core/journal/locked.js";
import { storeFailure } from "../../../core/journal/store-failures.js";
import { checkOptions } from "../../../core/options.js";
import type { Entry, Store, ThreadInfo } from "../../../core/ports/store.js";
import { threadNamespace } from "../../../core/records/copies.js";
import { INSPECTED } from "../../../core/records/inspected.js";
import { namespacesOf } from "../../../core/records/namespaces.js";
import { pagesOf } from "../../../core/records/pages.js";
import { DEVICE, DEVICE_KEY } from "../../../core/records/touched.js";
import { CATALOG } from "../catalog.js";
import { checkStore } from "../contents.js";
import { encryptionOf, isLocked } from "../encryption/encrypted.js";
import { emptyResult, withReplicas } from "../replica.js";
import { BACKUP, type BackupCounts, type BackupOptions, Checksum, type Line } from "./format.js";

const ENTRIES_A_READ = 200;
/** A record may be a file of 16 MB. */
const RECORDS_A_READ = 8;
const CHUNK_BYTES = 65_536;
/** What this library writes under fixed names, for a store that cannot list its namespaces. */
const FIXED = ["victor.reminders", "victor.budget", "victor.prompts", "victor.replies", "victor.checkpoints"];

/**
 * Returns all the threads and records of a store as a stream of bytes, which `restore()` reads. The store may stay
 * in use. The backup of an encrypted store is encrypted too.
 */
export async function backup(store: Store, options: BackupOptions = {}): Promise<ReadableStream<Uint8Array>> {
  checkOptions("backup()", options, ["onProgress"]);
  // With its latest changes in the catalog, a restored store knows them from those that came later.
  if ((await checkStore(store).records.get(DEVICE, DEVICE_KEY)) && !(await isLocked(store)))
    await withReplicas([store], emptyResult(), undefined, async (replica) => replica?.scan());
  const lines = linesOf(encryptionOf(store)?.inner ?? store, options);
  const checksum = new Checksum();
  return new ReadableStream(
    {
      async pull(controller) {
        for (let bytes = 0; bytes < CHUNK_BYTES; ) {
          const { value, done } = await lines.next().catch((error) => Promise.reject(storeFailure(error)));
          const line = checksum.add(JSON.stringify(done ? { sha256: checksum.value } : value));
          controller.enqueue(line);
          if (done) return controller.close();
          bytes += line.length;
        }
      },
    },
    { highWaterMark: 0 },
  );
}

async function* linesOf(store: Store, { onProgress }: BackupOptions): AsyncGenerator<Line | typeof BACKUP> {
  const counts: BackupCounts = { threads: 0, records: 0 };
  // A restored store is a new device, and the inspector reads it anew.
  const written = new Set([DEVICE, INSPECTED]);
  async function* recordsOf(namespaces: Iterable<string>): AsyncGenerator<Line> {
    for (const namespace of namespaces) {
      if (written.has(namespace)) continue;
      written.add(namespace);
      for await (const page of pagesOf(store.records, namespace, undefined, RECORDS_A_READ)) {
        for (const [key, value] of page) yield { namespace, key, value };
        if (namespace !== LOCK[0]) counts.records += page.length;
        onProgress?.({ ...counts });
      }
    }
  }

  yield BACKUP;
  // The catalog comes before all that it describes, or a sync would take what is newer than it for deleted.
  yield* recordsOf([LOCK[0], CATALOG]);
  for (const info of (await store.list()).reverse()) {
    // Its records come first too, since an entry may name one that is erased when its turn ends.
    yield* recordsOf([threadNamespace(info.thread)]);
    yield* threadLines(store, info);
    counts.threads++;
    onProgress?.({ ...counts });
  }
  yield* recordsOf([...(await namespacesOf(store.records)), ...FIXED]);
}

async function* threadLines(store: Store, info: ThreadInfo): AsyncGenerator<Line> {
  for (let from = 0, length = ENTRIES_A_READ; length === ENTRIES_A_READ; from += length) {
    const entries = await store.read(info.thread, { from, to: from + ENTRIES_A_READ });
    if (entries.length && !from) yield info;
    for (const entry of entries) yield { entry } as { entry: Entry & Record<string, unknown> };
    length = entries.length;
  }
}
