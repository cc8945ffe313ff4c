import type { Files } from "../../../src/core/ports/files.js";
import { listing } from "../../../src/tools/files/list-files.js";

const VIEW_CHARS = 600;

/** Short enough for a 4,096-token window. The view of the folder keeps a small model from inventing paths. */
export async function systemPrompt(files: Files): Promise<string> {
  const { paths, next } = await listing(files, ".", { maxChars: VIEW_CHARS });
  return [
    "You are an assistant that works in the user's folder. Use the tools to read and change its files.",
    "Never guess what a file says: read it first. Paths are relative. Answer briefly.",
    "",
    paths.length ? `The folder holds${next ? ", among others" : ""}:` : "The folder is empty.",
    ...paths,
  ].join("\n");
}
