// Files that a typed message names with @.
import { readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, extname } from "node:path";
import type { InputPart } from "../../../src/core/agent/input.js";
import { withoutSecrets } from "../../../src/core/agent/secret-files.js";
import { messageOf } from "../../../src/core/errors.js";
import { getOwn } from "../../../src/core/json.js";
import type { Files } from "../../../src/core/ports/files.js";
import { listing } from "../../../src/tools/files/list-files.js";
import { readText } from "../../../src/tools/files/text-file.js";
import { localFiles } from "../files.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { secretFilesOf } from "./toolbox.js";

const PICTURES = { ".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp" };
const MAX_PICTURE_MB = 20;
const MAX_TEXT_CHARS = 200_000;
/** A path in quotes, or one whose spaces have backslashes, as a terminal writes a file that is dropped on it. */
const MENTION = /(?<![^\s(])@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)*[^\s.,;:!?)]))/g;

const typeOf = (path: string) => getOwn(PICTURES, extname(path).toLowerCase());

/** A picture anywhere on this machine, or else one that `files` may read. */
export async function pictureAt(given: string, files?: Files): Promise<InputPart> {
  const path = given.replace(/^~(?=[\\/])/, homedir);
  if (!typeOf(path))
    throw usageError(`"${given}" is not a picture. Use one of ${Object.keys(PICTURES).join(", ")}.`);
  const { size } = await stat(path).catch((error) => {
    throw usageError(`"${given}" cannot be read: ${messageOf(error)}`);
  });
  if (!size) throw usageError(`"${given}" is empty.`);
  if (size > MAX_PICTURE_MB * 1e6) throw usageError(`"${given}" is over ${MAX_PICTURE_MB} MB.`);
  const data = await (files ? files.read(path) : readFile(path));
  return { type: "image", mediaType: `image/${typeOf(path)}`, name: basename(path), data };
}

export interface Attaching {
  flags: Flags;
  /** Whether a person typed the message. Only then may it name a picture outside the folder. */
  isAtKeyboard: boolean;
  /** Set if the harness finds the lines that matter in a file that is named. */
  leavesText: boolean;
  warn(line: string): void;
}

/** A part for each file of the folder that `message` names. Any other word with an @ stays a word. */
export async function attachmentsOf(message: string, attaching: Attaching): Promise<InputPart[]> {
  const { flags, isAtKeyboard, warn } = attaching;
  const { files } = withoutSecrets({ files: localFiles(flags.folder ?? ".") }, secretFilesOf(flags));
  const named = Array.from(message.matchAll(MENTION), ([, ...ways]) =>
    (ways.find(Boolean) as string).replaceAll("\\ ", " "),
  );
  const parts: InputPart[] = [];
  for (const path of new Set(named)) {
    if (isAtKeyboard && typeOf(path)) parts.push(await pictureAt(path));
    else if (await files.stat(path).catch(() => undefined))
      parts.push(...(await partsAt(files, path, attaching)));
    else if (extname(path)) warn(`@${path} is no file of this folder, so it is sent as a word.`);
    else if (
      (await files.list(dirname(path)).catch(() => [])).some(({ name }) =>
        name.startsWith(`${basename(path)} `),
      )
    )
      warn(`@${path} is sent as a word. Put a path with spaces in quotes: @"my notes.txt"`);
  }
  return parts;
}

async function partsAt(files: Files, given: string, { leavesText, warn }: Attaching): Promise<InputPart[]> {
  const path = await files.resolve(given);
  const info = await files.stat(path);
  if (typeOf(path)) return [await pictureAt(path, files)];
  if (leavesText || !info) return [];
  if (info.kind === "directory") {
    const { paths, next } = await listing(files, path, { maxChars: 4000 });
    return [`\n\n[The folder ${path} holds${next ? ", among others" : ""}:]\n${paths.join("\n")}`];
  }
  const guesses = new Set<string>();
  const text = await readText(files, { ...info, path }, guesses);
  for (const guess of guesses) warn(guess);
  if (text.length > MAX_TEXT_CHARS)
    throw usageError(
      `"${path}" has over ${MAX_TEXT_CHARS} characters. Name it without the @, and the agent reads what it needs.`,
    );
  return [`\n\n[The file ${path} says:]\n${text}`];
}
