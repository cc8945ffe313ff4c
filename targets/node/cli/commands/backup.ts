import { createReadStream, createWriteStream, existsSync, fstatSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream as NodeStream } from "node:stream/web";
import type { BackupCounts } from "../../../../src/adapters/sync/index.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { makeDataFolder } from "../../data-folder.js";
import { variable } from "../../variables.js";
import { hasDatabase, projectDatabase, removeDatabase, withStore, withThreads } from "../data.js";
import { usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { progressCount } from "../progress.js";
import { stopSignal } from "../signals.js";
import { note } from "../terminal.js";

const library = () => import("../../../../src/adapters/sync/index.js");
const counted = ({ threads, records }: BackupCounts) =>
  `${threads} ${threads === 1 ? "thread" : "threads"} and ${records} ${records === 1 ? "record" : "records"}`;

/** Has `fill` make a file under another name, so that `path` is never there in part. */
async function makeWhole<T>(path: string, fill: (draft: string) => Promise<T>): Promise<T> {
  const draft = `${path}.${process.pid}.part`;
  try {
    const result = await fill(draft);
    if (existsSync(path)) throw usageError(`"${path}" was made meanwhile, and is left as it is.`);
    await rename(draft, path);
    return result;
  } finally {
    await removeDatabase(draft);
  }
}

export const backup: Command = {
  summary: "Write the whole database to a new file, or to stdout",
  operands: ["[file]"],
  flags: ["db"],
  async run([file = "-"], flags) {
    if (file === "-" && process.stdout.isTTY) throw usageError("Name the file to write, or pipe the output.");
    if (file !== "-" && existsSync(file)) throw usageError(`"${file}" exists already. Name a new file.`);
    if (!hasDatabase(projectDatabase(flags)))
      throw usageError(`There is no database "${projectDatabase(flags)}" to back up.`);
    const [shown, counts] = [progressCount(), { threads: 0, records: 0 }];
    const write = async (store: Store) => {
      const onProgress = (done: BackupCounts) => shown(counted(Object.assign(counts, done)));
      const stream = Readable.fromWeb((await (await library()).backup(store, { onProgress })) as NodeStream);
      const options = { signal: stopSignal() };
      if (file !== "-")
        await makeWhole(file, (draft) =>
          pipeline(stream, createWriteStream(draft, { flags: "wx", mode: 0o600, flush: true }), options),
        );
      // Node's own stdout takes a short write to a file for a whole one.
      else if (fstatSync(1).isFile())
        await pipeline(stream, createWriteStream("", { fd: 1, autoClose: false }), options);
      else await pipeline(stream, process.stdout, { ...options, end: false });
    };
    // An encrypted database can be copied as it is, with no passphrase.
    await (variable("VICTOR_PASSPHRASE")
      ? withThreads(flags, "existing", write)
      : withStore(projectDatabase(flags), write));
    note(`Backed up ${counted(counts)}.`);
  },
};

export const restore: Command = {
  summary: "Fill a new or empty database from a backup, in a file or on stdin",
  operands: ["[file]"],
  flags: ["db"],
  async run([file = "-"], flags) {
    if (file === "-" && process.stdin.isTTY) throw usageError("Name the backup, or pipe it in.");
    if (file !== "-" && (statSync(file, { throwIfNoEntry: false })?.isDirectory() ?? true))
      throw usageError(`There is no file "${file}".`);
    const [shown, path] = [progressCount(), projectDatabase(flags)];
    const fill = (own: Flags) =>
      withThreads(own, "create", async (store) => {
        const source = file === "-" ? process.stdin : createReadStream(file, { signal: stopSignal() });
        const onProgress = (done: BackupCounts) => shown(counted(done));
        const counts = await (await library()).restore(store, Readable.toWeb(source) as ReadableStream, {
          onProgress,
        });
        await store.records.wipe?.("log"); // so that all is in the one file
        return counts;
      });
    if (!flags.db) await makeDataFolder(".");
    const counts = await (hasDatabase(path) ? fill(flags) : makeWhole(path, (db) => fill({ db })));
    note(`Restored ${counted(counts)}.`);
  },
};
