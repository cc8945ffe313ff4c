import { invalidArgument } from "../../src/core/errors.js";
import type { Store } from "../../src/core/ports/store.js";
import { connectLibsql, type FileStoreOptions as NodeOptions, openFile } from "../node/store.js";
import { connectBuiltin } from "./builtin-sqlite.js";
import { explainRefusal } from "./permissions.js";

const LIBSQL_FLAGS =
  "--allow-env=LIBSQL_JS_DEV --allow-sys=cpus,networkInterfaces,hostname --allow-ffi=node_modules";

export interface FileStoreOptions extends NodeOptions {
  /** `libsql`, the default, is a native addon, as on Node. `builtin` is Deno's own SQLite, and needs no FFI. */
  engine?: "libsql" | "builtin";
}

/** Opens or creates a store in a SQLite file, which several processes may share, whatever their engines. */
export async function openStore(path: string, options: FileStoreOptions = {}): Promise<Store> {
  const { engine = "libsql" } = options;
  const builtin = `{ engine: "builtin" } needs --allow-read=${path} --allow-write=${path}.`;
  if (engine === "builtin") return openFile(connectBuiltin, path, options).catch(explainRefusal(builtin));
  if (engine !== "libsql") throw invalidArgument(`engine must be "libsql" or "builtin", not "${engine}".`);
  return openFile(connectLibsql, path, options).catch(
    explainRefusal(`libSQL needs ${LIBSQL_FLAGS}. In its place, ${builtin}`),
  );
}
