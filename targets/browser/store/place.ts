import { HOME, hasOpfs, ifAbsent, opfsRoot } from "../opfs.js";

type WorkerFile = FileSystemFileHandle & { createSyncAccessHandle?(): Promise<{ close(): void }> };

/**
 * Whether the store of this folder is in IndexedDB, and not in OPFS. It is if the browser cannot give SQLite a
 * file, or could not when the store was made. A passing failure never decides it, since the store would seem empty.
 */
export async function isInIndexedDb(folder: string): Promise<boolean> {
  if (!hasOpfs()) return true;
  const root = await opfsRoot("memoryStore()");
  if (await hasFolder(root, folder)) return false;
  // Firefox before version 126 cannot list them, and it can give SQLite a file.
  const databases = (await indexedDB.databases?.()) ?? [];
  return databases.some(({ name }) => name === folder) || lacksAccessHandles(root);
}

/** WebKitGTK can have the method and refuse every call. It then holds the file, so each try needs a new one. */
async function lacksAccessHandles(root: FileSystemDirectoryHandle): Promise<boolean> {
  const home = await root.getDirectoryHandle(HOME, { create: true });
  const file: WorkerFile = await home.getFileHandle(`.probe-${crypto.randomUUID()}`, { create: true });
  try {
    const handle = await file.createSyncAccessHandle?.();
    handle?.close();
    return !handle;
  } catch (error) {
    if ((error as Error).name !== "NotSupportedError") throw error;
    return true;
  } finally {
    await home.removeEntry(file.name).catch(() => {}); // an empty file does no harm
  }
}

async function hasFolder(root: FileSystemDirectoryHandle, path: string): Promise<boolean> {
  let folder: FileSystemDirectoryHandle | undefined = root;
  for (const step of path.split("/")) folder = await folder?.getDirectoryHandle(step).catch(ifAbsent);
  return folder !== undefined;
}
