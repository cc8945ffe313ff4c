import { readFileSync, realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { messageOf } from "../../../src/core/errors.js";
import { decodeFile, encodingNote } from "../../../src/tools/files/encoding.js";
import { usageError } from "./exit.js";
import { note } from "./terminal.js";

/** Some files, such as the config, are read several times in one command. */
const said = new Set<string>();

export function readText(path: string): string {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw usageError(`"${path}" cannot be read: ${messageOf(error)}`);
  }
  return textOf(bytes, `"${path}"`);
}

/** A file that a workflow's `$ref` names. */
export function readBeside(workflow: string, path: string): string {
  const folder = realpathSync(dirname(workflow));
  const real = realpathSync(join(folder, path));
  if (!real.startsWith(join(folder, sep))) throw usageError(`"${path}" links out of the workflow's folder.`);
  return readText(real);
}

/** The text of a file or of piped input. If its encoding is a guess, stderr says so. */
export function textOf(bytes: Uint8Array, name: string): string {
  try {
    const file = decodeFile(bytes);
    const guess = encodingNote(name, file);
    if (guess && !said.has(guess)) note(guess, "yellow");
    if (guess) said.add(guess);
    return file.text;
  } catch (error) {
    throw usageError(`${name} is not text. ${messageOf(error)}`);
  }
}
