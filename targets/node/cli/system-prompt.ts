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

/** Where the view of the folder begins. */
const VIEW = /\n\n(?=The folder (?:holds(?:, among others)?:\n|is empty\.$))/;

/**
 * Short enough for a 4,096-token window. The view of the folder keeps a small model from inventing paths. A
 * thread keeps the view of its `earlier` prompt, or each new file would cost it the model's cache.
 */
export async function systemPrompt(files: Files, opening = USUAL, earlier = ""): Promise<string> {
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
    earlier.split(VIEW).slice(1).at(-1) ?? (await viewOf(files)),
  ].join("\n");
}

async function viewOf(files: Files): Promise<string> {
  const { paths, next } = await listing(files, ".", { maxChars: VIEW_CHARS });
  return [
    paths.length ? `The folder holds${next ? ", among others" : ""}:` : "The folder is empty.",
    ...paths,
  ].join("\n");
}
