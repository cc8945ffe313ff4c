import { invalidArgument, VictorError } from "../../src/core/errors.js";

/** All that this library keeps in the origin private file system lies in this folder. */
const HOME = "victor-edge";

/** The path of the folder that holds one store or one workspace. It also names its locks and channels. */
export function folderOf(kind: "stores" | "files", name: string): string {
  if (typeof name !== "string" || !/^[^\p{Cc}\p{Cs}]{1,200}$/u.test(name) || /^\.\.?$/.test(name)) {
    throw invalidArgument('A name must be text of 1 to 200 characters, such as "agent".');
  }
  return `${HOME}/${kind}/${encodeURIComponent(name)}`;
}

/** The root of the origin private file system, or an error that says why this page has none. */
export async function opfsRoot(): Promise<FileSystemDirectoryHandle> {
  if (globalThis.isSecureContext === false) {
    throw new VictorError(
      "insecure_context",
      "Browsers give storage only to secure pages. Serve this one over HTTPS, or from localhost.",
    );
  }
  try {
    return await navigator.storage.getDirectory();
  } catch (cause) {
    throw new VictorError(
      "storage_unavailable",
      "There is no origin private file system here. Use a current browser that lets this site store data, or memoryStore().",
      { cause },
    );
  }
}

export function isQuotaError(error: unknown): boolean {
  return (error as Error | undefined)?.name === "QuotaExceededError";
}
