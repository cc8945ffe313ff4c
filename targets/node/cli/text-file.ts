import { readFileSync } from "node:fs";
import { messageOf } from "../../../src/core/errors.js";
import { usageError } from "./exit.js";

export function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw usageError(`"${path}" cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
}
