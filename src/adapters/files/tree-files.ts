import { asVictorError, invalidArgument, VictorError } from "../../core/errors.js";
import type { DirectoryEntry, FileInfo, Files } from "../../core/ports/files.js";

const MAX_PATH_LENGTH = 4096;

/** Files with an `id`, by which an undo tells that it has the workspace that was changed. */
export interface NamedFiles extends Files {
  /** Tells this workspace from others, also after a restart. What is stored about it is kept under this. */
  readonly id?: string;
}

/** The names from the root down to a file or folder. The root has none. */
export type Steps = readonly string[];

/** Folders and files with no links. Each method is called only where `stat` showed that it makes sense. */
export interface Tree {
  readonly id: string;
  /** Runs `work` so that no other work changes the tree under it. */
  lock<T>(mode: "shared" | "exclusive", work: () => Promise<T>): Promise<T>;
  stat(steps: Steps): Promise<FileInfo | undefined>;
  read(steps: Steps): Promise<Uint8Array>;
  list(steps: Steps): Promise<DirectoryEntry[]>;
  /** Makes a file, or with no `data` a folder, and the folders above it. */
  put(steps: Steps, data?: Uint8Array): Promise<void>;
  remove(steps: Steps): Promise<void>;
}

/** Adds the paths, checks and errors of the `Files` port to a tree. */
export function treeFiles(tree: Tree): NamedFiles {
  async function at<T>(path: string, mode: "shared" | "exclusive", work: (steps: Steps) => Promise<T>) {
    const steps = stepsOf(path);
    try {
      return await tree.lock(mode, () => work(steps));
    } catch (error) {
      throw asVictorError(error, "file_failed", `Using "${path}"`);
    }
  }

  const get = <T>(path: string, kind: FileInfo["kind"], work: (steps: Steps) => Promise<T>) =>
    at(path, "shared", async (steps) => {
      const found = await tree.stat(steps);
      if (!found) throw new VictorError("file_not_found", `"${path}" does not exist.`);
      if (found.kind !== kind) throw wrongKind(path, kind);
      return work(steps);
    });

  const put = (path: string, data?: Uint8Array) =>
    at(path, "exclusive", async (steps) => {
      // Only the nearest thing that exists can be in the way.
      for (let depth = steps.length; depth >= 0; depth--) {
        const found = await tree.stat(steps.slice(0, depth));
        const wanted = data && depth === steps.length ? "file" : "directory";
        if (found?.kind === wanted) break;
        if (found) throw wrongKind(path, wanted);
      }
      await tree.put(steps, data);
    });

  return {
    id: tree.id,
    resolve: async (path) => stepsOf(path).join("/") || ".",
    stat: (path) => at(path, "shared", tree.stat),
    read: (path) => get(path, "file", tree.read),
    list: async (path) =>
      (await get(path, "directory", tree.list)).sort((a, b) => (a.name < b.name ? -1 : 1)),
    async write(path, data) {
      const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
      if (!(bytes instanceof Uint8Array)) throw invalidArgument("A file holds text or a Uint8Array.");
      await put(path, bytes);
    },
    makeDirectory: (path) => put(path),
    remove: (path) =>
      at(path, "exclusive", async (steps) => {
        if (!steps.length) throw invalidArgument("The root of the workspace cannot be removed.");
        if (await tree.stat(steps)) await tree.remove(steps);
      }),
  };
}

export function stepsOf(path: string): Steps {
  if (typeof path !== "string" || path.length > MAX_PATH_LENGTH || /[\0\p{Cs}]/u.test(path)) {
    throw invalidArgument(`A path must be text of at most ${MAX_PATH_LENGTH} characters, with no NUL.`);
  }
  const steps: string[] = [];
  for (const step of path.split("/")) {
    if (path[0] === "/" || (step === ".." && !steps.pop())) {
      throw new VictorError("outside_workspace", `"${path}" is outside the workspace. Use a path inside it.`);
    }
    if (step && step !== "." && step !== "..") steps.push(step);
  }
  return steps;
}

function wrongKind(path: string, wanted: FileInfo["kind"]): VictorError {
  return wanted === "file"
    ? new VictorError("not_a_file", `"${path}" is not a file.`)
    : new VictorError("not_a_directory", `"${path}" needs a folder where there is a file.`);
}
