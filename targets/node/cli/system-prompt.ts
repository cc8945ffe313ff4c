import { withoutSecrets } from "../../../src/core/agent/secret-files.js";
import { messageOf } from "../../../src/core/errors.js";
import type { Files } from "../../../src/core/ports/files.js";
import { shorten } from "../../../src/tools/excerpt.js";
import { listing } from "../../../src/tools/files/list-files.js";
import { textAt } from "../../../src/tools/files/text-file.js";
import { note } from "./terminal.js";

const VIEW_CHARS = 600;
const INSTRUCTION_CHARS = 6000;
const USUAL = [
  "You are an assistant that works in the user's folder. Use the tools to read and change its files.",
  "Never guess what a file says: read it first. Paths are relative. Answer briefly.",
].join("\n");

const leaveOut = (error: unknown) => void note(`AGENTS.md is left out. ${messageOf(error)}`, "yellow");

/** Short enough for a 4,096-token window. The view of the folder keeps a small model from inventing paths. */
export async function systemPrompt(files: Files, opening = USUAL): Promise<string> {
  const { paths, next } = await listing(files, ".", { maxChars: VIEW_CHARS });
  const guesses = new Set<string>();
  // It could be a link to a file of credentials.
  const instructions = (
    await textAt(withoutSecrets({ files }).files, "AGENTS.md", guesses).catch(leaveOut)
  )?.trim();
  for (const guess of guesses) note(guess, "yellow");
  const isCut = !!instructions && instructions.length > INSTRUCTION_CHARS;
  return [
    opening,
    ...(instructions
      ? [
          "",
          `The project's AGENTS.md ${isCut ? "begins" : "says"}:`,
          shorten(instructions, INSTRUCTION_CHARS),
        ]
      : []),
    "",
    paths.length ? `The folder holds${next ? ", among others" : ""}:` : "The folder is empty.",
    ...paths,
  ].join("\n");
}
