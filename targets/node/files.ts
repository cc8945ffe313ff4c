import { constants, type Dirent, type Stats } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, posix, resolve } from "node:path";
import type { NamedFiles } from "../../src/adapters/files/tree-files.js";
import { invalidArgument, VictorError } from "../../src/core/errors.js";
import type { DirectoryEntry, FileInfo } from "../../src/core/ports/files.js";
import { type Place, workspaceAt } from "./workspace.js";

/** Gives tools the files under a folder of this machine. A path that leads outside it is refused. */
export function localFiles(root: string): NamedFiles {
  const locate = workspaceAt(root);
  const at = async <T>(path: string, work: (place: Place) => Promise<T>): Promise<T> => {
    try {
      return await work(await locate(path));
    } catch (error) {
      throw explain(error, path);
    }
  };
  const statAt = (path: string) => at(path, async ({ real }) => infoOf(await statOrNothing(real)));

  async function describe(folder: string, entry: Dirent): Promise<DirectoryEntry[]> {
    const { name } = entry;
    const link = entry.isSymbolicLink();
    const kind = link ? (await statAt(`${folder}/${name}`).catch(() => undefined))?.kind : kindOf(entry);
    return kind ? [{ name, kind, ...(link && { link }) }] : [];
  }

  return {
    id: resolve(root),
    resolve: (path) => at(path, async ({ relative }) => relative),
    stat: statAt,
    read: (path) =>
      at(path, async ({ real }) => {
        // Opening a pipe or a device could block for good.
        if (!(await stat(real)).isFile()) throw notAFile(path);
        const { buffer, byteOffset, length } = await readFile(real);
        return new Uint8Array(buffer, byteOffset, length);
      }),
    write: (path, data, { mode = 0o666 } = {}) =>
      at(path, async ({ real }) => {
        const old = await statOrNothing(real);
        if (old && !old.isFile()) throw notAFile(path);
        // A rename would replace even a file that is read-only. In Deno, `access` would need --allow-sys.
        if (old) await (await open(real, constants.O_WRONLY)).close();
        else await mkdir(dirname(real), { recursive: true });
        await replaceFile(real, data, old, mode);
      }),
    list: (path) =>
      at(path, async ({ real, relative }) => {
        const found = await readdir(real, { withFileTypes: true });
        const entries = await Promise.all(found.map((entry) => describe(relative, entry)));
        return entries.flat().sort((a, b) => (a.name < b.name ? -1 : 1));
      }),
    makeDirectory: (path) => at(path, async ({ real }) => void (await mkdir(real, { recursive: true }))),
    async remove(path) {
      const normal = posix.normalize(path);
      // Only the parent is followed, so that a link goes and its target stays.
      if (basename(normal) === ".." || basename(normal) === ".") {
        await locate(path);
        throw invalidArgument("The root of the workspace cannot be removed.");
      }
      await at(dirname(normal), ({ real }) =>
        rm(join(real, basename(normal)), { recursive: true, force: true }),
      );
    },
  };
}

async function replaceFile(
  file: string,
  data: Uint8Array | string,
  old: Stats | undefined,
  newMode: number,
): Promise<void> {
  const draft = join(dirname(file), `.victor-${crypto.randomUUID()}.tmp`);
  const handle = await open(draft, "wx", old ? 0o600 : newMode);
  try {
    try {
      await handle.writeFile(data);
      if (old) {
        await handle.chown(old.uid, old.gid).catch(() => {}); // only root may give a file away
        await handle.chmod(old.mode & 0o7777);
      }
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

function statOrNothing(file: string): Promise<Stats | undefined> {
  return stat(file).catch((error) => {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
    throw error;
  });
}

function kindOf(found: Stats | Dirent): FileInfo["kind"] | undefined {
  if (found.isFile()) return "file";
  return found.isDirectory() ? "directory" : undefined;
}

function infoOf(stats: Stats | undefined): FileInfo | undefined {
  const kind = stats && kindOf(stats);
  if (!kind) return undefined;
  const modifiedAt = Math.floor(stats.mtimeMs);
  return kind === "file"
    ? { kind, size: stats.size, modifiedAt, mode: stats.mode & 0o777 }
    : { kind, size: 0, modifiedAt };
}

function notAFile(path: string): VictorError {
  return new VictorError("not_a_file", `"${path}" is not a file.`);
}

/** Node's own messages hold the absolute path, which a model should not see. */
function explain(cause: unknown, path: string): VictorError {
  if (cause instanceof VictorError) return cause;
  const { code, message } = cause as NodeJS.ErrnoException;
  if (code === "ENOENT") return new VictorError("file_not_found", `"${path}" does not exist.`, { cause });
  if (code === "ENOTDIR" || code === "EEXIST") {
    return new VictorError("not_a_directory", `"${path}" needs a folder where there is a file.`, { cause });
  }
  return new VictorError("file_failed", `Cannot use "${path}": ${message.split(",")[0]}.`, { cause });
}
