import { invalidArgument } from "../../src/core/errors.js";
import { checkOptions } from "../../src/core/options.js";
import type { Store } from "../../src/core/ports/store.js";
import { connectLibsql } from "../node/sqlite/libsql.js";
import { type FileStoreOptions as NodeOptions, openFile } from "../node/store.js";
import { connectBuiltin } from "./builtin-sqlite.js";
import { explainRefusal } from "./permissions.js";

const LIBSQL_FLAGS =
  "--allow-env=LIBSQL_JS_DEV --allow-sys=cpus,networkInterfaces,hostname --allow-ffi=node_modules";

/** Says which SQLite engine Deno's `openStore()` uses, and how safely it writes to disk. */
export interface FileStoreOptions extends NodeOptions {
  /** `libsql`, the default, is a native addon, as on Node. `builtin` is Deno's own SQLite, and needs no FFI. */
  engine?: "libsql" | "builtin";
}

/** Opens or creates a store in a SQLite file, which several processes may share, whatever their engines. */
export async function openStore(path: string, options: FileStoreOptions = {}): Promise<Store> {
  checkOptions("openStore()", options, ["engine", "synchronous"]);
  const { engine = "libsql" } = options;
  const fileFlags = `--allow-read=${path} --allow-write=${path}`;
  const builtin = `{ engine: "builtin" } needs ${fileFlags}.`;
  if (engine === "builtin") return openFile(connectBuiltin, path, options).catch(explainRefusal(builtin));
  if (engine !== "libsql") throw invalidArgument(`engine must be "libsql" or "builtin", not "${engine}".`);
  return openFile(connectLibsql, path, options).catch(
    explainRefusal(`libSQL needs ${LIBSQL_FLAGS} ${fileFlags}. In its place, ${builtin}`),
  );
}
