import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { keyedQueue } from "../../core/async.js";
import { VictorError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { checkOptions } from "../../core/options.js";
import type { FileInfo, Files } from "../../core/ports/files.js";
import type { Store } from "../../core/ports/store.js";
import { noteNamespace } from "../../core/records/namespaces.js";
import { type Steps, treeFiles } from "./tree-files.js";

/** A file passes through memory several times, and a Worker has 128 MB. */
const MAX_FILE_BYTES = 16e6;

/** Says which of a store's workspaces `storeFiles()` opens. */
export interface StoreFilesOptions {
  /** Keeps workspaces in one store apart, such as one for each customer. The default is "default". */
  name?: string;
}

// A file is two records, so that a listing loads no content. The doubled slash before the last name makes
// "a//" the prefix of the entries in a, and "a/" the prefix of all that lies under it.
export const keyOf = (steps: Steps) => `${steps.slice(0, -1).join("/")}//${steps.at(-1)}`;
export const ENTRY = "entry:";
export const CONTENT = "content:";
/** Begins the namespace of each workspace. */
export const FILES = "files:";

/** The records of the folders along a path, and of the file at its end if it has a `size`. */
export function entriesAlong(steps: Steps, modifiedAt: number, size?: number): Map<string, Json> {
  const entries = new Map<string, Json>();
  for (let depth = 1; depth <= steps.length; depth++)
    entries.set(ENTRY + keyOf(steps.slice(0, depth)), { kind: "directory", size: 0, modifiedAt });
  if (size !== undefined) entries.set(ENTRY + keyOf(steps), { kind: "file", size, modifiedAt });
  return entries;
}

/**
 * Makes a file system for tools that keeps its files in a store, for hosts that have no disk. A file may have
 * up to 16 MB.
 */
export function storeFiles({ records }: Store, options: StoreFilesOptions = {}): Files {
  checkOptions("storeFiles()", options, ["name"]);
  const { name = "default" } = options;
  const namespace = FILES + name;
  const inOrder = keyedQueue();
  const entriesAt = (prefix: string) => records.list(namespace, { prefix: ENTRY + prefix });

  return treeFiles({
    id: namespace,
    lock: (mode, work) => (mode === "shared" ? work() : inOrder(namespace, work)),

    async stat(steps) {
      if (!steps.length) return { kind: "directory", size: 0, modifiedAt: 0 };
      return (await records.get(namespace, ENTRY + keyOf(steps))) as FileInfo | undefined;
    },

    async read(steps) {
      const content = await records.get(namespace, CONTENT + keyOf(steps));
      if (typeof content === "string") return fromBase64(content);
      throw new VictorError("file_not_found", `"${steps.join("/")}" was just removed.`);
    },

    list: async (steps) =>
      (await entriesAt(`${steps.join("/")}//`)).map(([key, entry]) => ({
        name: key.slice(key.lastIndexOf("/") + 1),
        kind: (entry as Pick<FileInfo, "kind">).kind,
      })),

    async put(steps, data) {
      if (data && data.length > MAX_FILE_BYTES) {
        throw new VictorError(
          "file_too_large",
          `A file in a store holds at most ${MAX_FILE_BYTES / 1e6} MB.`,
        );
      }
      const changes = entriesAlong(steps, Date.now(), data?.length);
      if (data) changes.set(CONTENT + keyOf(steps), toBase64(data));
      await noteNamespace(records, namespace);
      await records.write(namespace, changes);
    },

    async remove(steps) {
      const below = (await entriesAt(`${steps.join("/")}/`)).map(([key]) => key.slice(ENTRY.length));
      const keys = [keyOf(steps), ...below].flatMap((key) => [ENTRY + key, CONTENT + key]);
      await records.write(
        namespace,
        keys.map((key) => [key, undefined]),
      );
    },
  });
}
