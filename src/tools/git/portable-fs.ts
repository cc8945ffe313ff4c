import type { Files } from "../../core/ports/files.js";

const POSIX_CODES: Record<string, string> = { file_not_found: "ENOENT", not_a_directory: "ENOTDIR" };

/** `files` as the `fs` that isomorphic-git takes, with the workspace at "/". */
export function gitFileSystem(files: Files): object {
  const failure = (code: string) => Object.assign(new Error(code), { code });
  const at =
    <Args extends unknown[]>(work: (path: string, ...args: Args) => Promise<unknown>) =>
    (path = "", ...args: Args) =>
      work(path.replace(/^\/+/, "") || ".", ...args).catch((error) => {
        throw POSIX_CODES[error.code] ? failure(POSIX_CODES[error.code] as string) : error;
      });

  const stat = at(async (path) => {
    const info = await files.stat(path);
    if (!info) throw failure("ENOENT");
    const { kind, size, modifiedAt, mode = 0 } = info;
    return {
      size,
      mode: kind === "directory" ? 0o40755 : mode & 0o100 ? 0o100755 : 0o100644,
      // Its index compares whole seconds, so an edit within one second shows only here.
      ino: modifiedAt % 2 ** 31,
      mtimeMs: modifiedAt,
      ctimeMs: modifiedAt,
      dev: 1,
      uid: 1,
      gid: 1,
      isFile: () => kind === "file",
      isDirectory: () => kind === "directory",
      isSymbolicLink: () => false,
    };
  });
  const noLinks = () => Promise.reject(failure("ENOTSUP"));

  const promises = {
    readFile: at(async (path, options?: string | { encoding?: string }) => {
      const bytes = await files.read(path);
      return (typeof options === "string" ? options : options?.encoding)
        ? new TextDecoder().decode(bytes)
        : bytes;
    }),
    writeFile: at((path, data: Uint8Array | string, options?: { mode?: number }) =>
      files.write(path, data, { mode: (options?.mode ?? 0) & 0o100 ? 0o777 : 0o666 }),
    ),
    readdir: at(async (path) => (await files.list(path)).map(({ name }) => name)),
    mkdir: at((path) => files.makeDirectory(path)),
    unlink: at((path) => files.remove(path)),
    rmdir: at(async (path) => {
      if ((await files.list(path)).length) throw failure("ENOTEMPTY");
      await files.remove(path);
    }),
    stat,
    lstat: stat,
    readlink: noLinks,
    symlink: noLinks,
  };
  return { promises };
}
