import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import type { FileContent, IFileSystem } from "just-bash/browser";
import type { VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";

type Encoding = Parameters<IFileSystem["readFile"]>[1];

/** just-bash tells failures apart by how Node words them. */
const ERRNO: Record<string, string> = {
  file_not_found: "ENOENT: no such file or directory",
  not_a_file: "EISDIR: illegal operation on a directory",
  not_a_directory: "ENOTDIR: not a directory",
};

const refusal = (reason: string, path: string) => new Error(`${reason}, '${path}'`);

function isBytes(options: Encoding): boolean {
  const encoding = typeof options === "string" ? options : options?.encoding;
  return encoding === "binary" || encoding === "latin1";
}

function bytesOf(content: FileContent, options: Encoding): Uint8Array {
  if (typeof content !== "string") return content;
  return isBytes(options) ? latin1fromString(content) : new TextEncoder().encode(content);
}

/** `files` as a file system to mount in just-bash. Once `signal` is aborted, it refuses all access. */
export function fileSystemOn(files: Files, signal: AbortSignal): IFileSystem {
  const at = async <T>(path: string, work: (relative: string) => Promise<T>): Promise<T> => {
    signal.throwIfAborted();
    return work(`.${path}`).catch((error: VictorError) => {
      const reason = ERRNO[error.code];
      throw reason ? refusal(reason, path) : error;
    });
  };
  const find = (path: string) => at(path, (relative) => files.stat(relative));
  const read = (path: string) => at(path, (relative) => files.read(relative));
  const list = (path: string) => at(path, (relative) => files.list(relative));
  const write = (path: string, bytes: Uint8Array) => at(path, (relative) => files.write(relative, bytes));
  const noLinks = async (path: string) => Promise.reject(refusal("EPERM: links are not supported", path));

  const fs: IFileSystem = {
    readFileBuffer: read,
    async readFile(path, options) {
      const bytes = await read(path);
      return isBytes(options)
        ? latin1toString(bytes)
        : new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
    },
    writeFile: (path, content, options) => write(path, bytesOf(content, options)),
    async appendFile(path, content, options) {
      const found = await find(path);
      if (found?.kind === "file" && !content.length) return; // each `>>` starts with this
      const parts = [found ? await read(path) : "", bytesOf(content, options)];
      await write(path, new Uint8Array(await new Blob(parts as BlobPart[]).arrayBuffer()));
    },
    exists: async (path) => !!(await find(path)),
    async stat(path) {
      const found = await find(path);
      if (!found) throw refusal(ERRNO.file_not_found as string, path);
      const isFile = found.kind === "file";
      const mtime = new Date(found.modifiedAt);
      return { isFile, isDirectory: !isFile, isSymbolicLink: false, mode: 0o755, size: found.size, mtime };
    },
    lstat: (path) => fs.stat(path),
    realpath: async (path) =>
      `/${await at(path, (relative) => files.resolve(relative))}`.replace(/^\/\.$/, "/"),
    readdir: async (path) => (await list(path)).map(({ name }) => name),
    async mkdir(path, options) {
      if (!options?.recursive && (await find(path))) throw refusal("EEXIST: file already exists", path);
      await at(path, (relative) => files.makeDirectory(relative));
    },
    async rm(path, options) {
      if (options?.force && !(await find(path))) return;
      if ((await fs.stat(path)).isDirectory && !options?.recursive && (await list(path)).length) {
        throw refusal("ENOTEMPTY: directory not empty", path);
      }
      await at(path, (relative) => files.remove(relative));
    },
    async cp(from, to, options) {
      if (!options?.recursive || (await fs.stat(from)).isFile) return write(to, await read(from));
      if (`${to}/`.startsWith(from.replace(/\/?$/, "/"))) throw refusal("EINVAL: it is inside itself", to);
      const entries = await list(from);
      await fs.mkdir(to, options);
      for (const { name } of entries) await fs.cp(`${from}/${name}`, `${to}/${name}`, options);
    },
    async mv(from, to) {
      if ((await fs.realpath(from)) === (await fs.realpath(to))) return;
      await fs.cp(from, to, { recursive: true });
      await fs.rm(from, { recursive: true });
    },
    // `Files` has no modes, and sets times itself.
    chmod: async (path) => void (await fs.stat(path)),
    utimes: async (path) => void (await fs.stat(path)),
    symlink: (_, path) => noLinks(path),
    link: (_, path) => noLinks(path),
    readlink: noLinks,
    // The file system that this one is mounted in answers these.
    resolvePath: (_, path) => path,
    getAllPaths: () => [],
  };
  return fs;
}
