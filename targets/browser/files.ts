import { type Steps, treeFiles } from "../../src/adapters/files/tree-files.js";
import { VictorError } from "../../src/core/errors.js";
import type { DirectoryEntry, Files } from "../../src/core/ports/files.js";
import { folderOf, hasOpfs, ifAbsent, opfsRoot } from "./opfs.js";
import { isQuotaError } from "./storage.js";

/** Where OPFS is denied, so is the store. */
const root = () => opfsRoot(hasOpfs() ? "storeFiles(memoryStore())" : "storeFiles(store)");

/** A workspace in the origin private file system. Tabs that give the same name share it. */
export function opfsFiles(name = "default"): Files {
  const home = folderOf("files", name);

  async function folderAt(steps: Steps, create = false): Promise<FileSystemDirectoryHandle> {
    let folder = await root();
    for (const step of home.split("/")) folder = await folder.getDirectoryHandle(step, { create: true });
    for (const step of steps) folder = await folder.getDirectoryHandle(step, { create });
    return folder;
  }
  const parentOf = (steps: Steps, create = false) => folderAt(steps.slice(0, -1), create);
  const fileAt = async (steps: Steps) =>
    (await (await parentOf(steps)).getFileHandle(nameOf(steps))).getFile();

  return treeFiles({
    id: `opfs:${home}`,
    async lock(mode, work) {
      await root(); // where that is missing, so are locks
      return navigator.locks.request(home, { mode }, work);
    },

    async stat(steps) {
      const file = steps.length ? await fileAt(steps).catch(ifAbsent) : undefined;
      if (file) return { kind: "file", size: file.size, modifiedAt: file.lastModified };
      return (await folderAt(steps).catch(ifAbsent)) && { kind: "directory", size: 0, modifiedAt: 0 };
    },

    read: async (steps) => new Uint8Array(await (await fileAt(steps)).arrayBuffer()),

    async list(steps) {
      const entries: DirectoryEntry[] = [];
      for await (const { name, kind } of (await folderAt(steps)).values()) entries.push({ name, kind });
      return entries;
    },

    async put(steps, data) {
      if (data) checkWritable();
      try {
        if (data) await replaceFile(await parentOf(steps, true), nameOf(steps), data);
        else await folderAt(steps, true);
      } catch (cause) {
        if (!isQuotaError(cause)) throw cause;
        const advice = "This site's storage quota is used up: remove files or free disk space.";
        throw new VictorError("file_failed", `Cannot write "${steps.join("/")}". ${advice}`, { cause });
      }
    },

    remove: async (steps) => (await parentOf(steps)).removeEntry(nameOf(steps), { recursive: true }),
  });
}

function nameOf(steps: Steps): string {
  return steps.at(-1) as string;
}

/** Such a browser can only write over a file from a worker, and a failure there would destroy the old text. */
function checkWritable(): void {
  if ("createWritable" in FileSystemFileHandle.prototype) return;
  throw new VictorError(
    "storage_unavailable",
    "opfsFiles() cannot write in this browser, which has no createWritable(). Safari has it from version 26. Use storeFiles(store).",
  );
}

/** The browser writes to a draft, which takes the file's place when it is closed. */
async function replaceFile(folder: FileSystemDirectoryHandle, name: string, data: Uint8Array): Promise<void> {
  const old = await folder.getFileHandle(name).catch(ifAbsent);
  const file = old ?? (await folder.getFileHandle(name, { create: true }));
  let draft: FileSystemWritableFileStream | undefined;
  try {
    draft = await file.createWritable();
    await draft.truncate(data.length); // a write past the quota does not always say why it failed
    await draft.write(new Uint8Array(data)); // of a view, WebKit writes the whole buffer
    await draft.close();
  } catch (error) {
    // The first failure is the one to report.
    await draft?.abort().catch(() => {});
    if (!old) await folder.removeEntry(name).catch(() => {});
    throw error;
  }
}
