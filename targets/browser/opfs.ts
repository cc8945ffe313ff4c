import { invalidArgument, VictorError } from "../../src/core/errors.js";
import { checkSecure, storageDenied } from "./storage.js";

/** All that this library keeps in the origin private file system lies in this folder. */
export const HOME = "victor-edge";

/** The path of the folder that holds one store or one workspace. It also names its locks and channels. */
export function folderOf(kind: "stores" | "files", name: string): string {
  if (typeof name !== "string" || !/^[^\p{Cc}\p{Cs}]{1,200}$/u.test(name) || /^\.\.?$/.test(name)) {
    throw invalidArgument('A name must be text of 1 to 200 characters, such as "agent".');
  }
  return `${HOME}/${kind}/${encodeURIComponent(name)}`;
}

export const hasOpfs = () => Boolean(navigator.storage?.getDirectory);

/** The root of the origin private file system, or an error that says why there is none and to use `instead`. */
export async function opfsRoot(instead: string): Promise<FileSystemDirectoryHandle> {
  checkSecure();
  if (!hasOpfs()) {
    const message = `This browser has no origin private file system. Use ${instead}.`;
    throw new VictorError("storage_unavailable", message);
  }
  return navigator.storage.getDirectory().catch((cause) => Promise.reject(storageDenied(instead, cause)));
}

export function ifAbsent(error: Error): undefined {
  if (error.name !== "NotFoundError" && error.name !== "TypeMismatchError") throw error;
}
