import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isAddress } from "../../src/adapters/postgres/address.js";
import { explainFailure } from "../../src/adapters/sql/failures.js";
import { type SqlStoreOptions, sqlStore } from "../../src/adapters/sql/store.js";
import { invalidArgument } from "../../src/core/errors.js";
import { checkChoice, checkOptions } from "../../src/core/options.js";
import type { Store } from "../../src/core/ports/store.js";
import { removeCheckpointsOf } from "./embedded/checkpoint-files.js";
import { type Connection, FileDriver } from "./sqlite/driver.js";
import { connectLibsql } from "./sqlite/libsql.js";

const IN_MEMORY = ":memory:";
const OWNER_ONLY = 0o600;
const OTHERS = 0o007;

/** Says how safely `openStore()` writes its SQLite file to disk. */
export interface FileStoreOptions {
  /**
   * `normal`, the default, survives the end of the process at any moment. `full` also survives a power
   * cut, at the cost of a disk sync for each commit.
   */
  synchronous?: "normal" | "full";
}

/**
 * Opens or creates a store in a SQLite file, so that threads outlast the process. Several processes may share
 * the file. The path `:memory:` makes no file.
 *
 * @example
 * ```ts
 * import { Agent } from "victor-edge";
 * import { openStore } from "victor-edge/node";
 * import { ollama } from "victor-edge/providers";
 *
 * const store = await openStore("agent.db");
 * const agent = new Agent({ model: ollama("qwen3:4b"), store });
 * await agent.run("My name is Ada.", { thread: "t1" }); // a later process can continue "t1"
 * await store.close();
 * ```
 */
export async function openStore(path: string, options: FileStoreOptions = {}): Promise<Store> {
  checkOptions("openStore()", options, ["synchronous"]);
  return openFile(connectLibsql, path, options, removeCheckpointsOf);
}

/** `connect` is given an absolute path, or `:memory:`. */
export async function openFile(
  connect: (path: string) => Promise<Connection>,
  path: string,
  { synchronous: given = "normal" }: FileStoreOptions,
  onDelete?: SqlStoreOptions["onDelete"],
): Promise<Store> {
  if (typeof path !== "string" || !path) throw invalidArgument('openStore needs a path, such as "agent.db".');
  if (isAddress(path))
    throw invalidArgument(
      'openStore needs the path of a file. For Postgres, import it from "victor-edge/postgres".',
    );
  const synchronous = String(given).toLowerCase();
  checkChoice("synchronous", synchronous, ["normal", "full"]);
  const name = `"${path}"`;
  try {
    const file = fileAt(path);
    if (file) create(file);
    const driver = new FileDriver(await connect(file ?? IN_MEMORY));
    return await sqlStore(driver, {
      name,
      checksLock: true,
      onDelete: file ? onDelete : undefined,
      async configure() {
        if (file) closeToOthers(file);
        for (const setting of ["journal_mode = WAL", `synchronous = ${synchronous}`, "secure_delete = ON"])
          await driver.configure(`PRAGMA ${setting}`);
      },
      wipe: file ? (depth) => (depth === "log" ? driver.emptyLog() : driver.rewrite()) : undefined,
    });
  } catch (error) {
    throw explainFailure(error, name);
  }
}

function fileAt(path: string): string | undefined {
  if (/^(?:file:)?:memory:/.test(path)) return undefined;
  return path.startsWith("file:") ? fileURLToPath(new URL(path, pathToFileURL("./"))) : resolve(path);
}

/** SQLite would create it for all to read. Its log files take the mode of this one. */
function create(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
  } catch (error) {
    // Deno may allow the file and not its folder. If it allows neither, the next step says so.
    if ((error as Error).name !== "NotCapable") throw error;
  }
  try {
    // It must not open a file that exists: closing that again would release this process's locks on it.
    writeFileSync(file, "", { flag: "wx", mode: OWNER_ONLY });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

/** A file that only its group can also use was shared on purpose, and stays so. */
function closeToOthers(file: string): void {
  if (process.platform === "win32" || !(statSync(file).mode & OTHERS)) return;
  for (const path of [file, `${file}-wal`, `${file}-shm`]) {
    try {
      chmodSync(path, statSync(path).mode & OWNER_ONLY);
    } catch (error) {
      // The mode of another account's file is for that account to choose.
      const { code = "", name } = error as NodeJS.ErrnoException;
      if (!["ENOENT", "EPERM"].includes(code) && (path === file || name !== "NotCapable")) throw error;
    }
  }
}
