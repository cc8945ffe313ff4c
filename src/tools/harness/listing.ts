// Lines of files as the harness's tools list them, and as a model is shown them.
import type { ToolResultPart } from "../../core/ports/message.js";
import { shorten } from "../excerpt.js";
import { MAX_LINE_CHARS } from "./corpus.js";

const ROW = /^(.+?):(\d+): ?(.*)$/m;

export interface Line {
  path: string;
  /** From 1. */
  number: number;
  text: string;
}

export const PARTLY_SEARCHED = "The folder is too large, and only its upper files were searched.";

/** Whether a result leaves out some of what was looked for. */
export const isPartial = ({ text }: ToolResultPart) =>
  text.split("\n").some((row) => !ROW.test(row)) && ROW.test(text);

export const listed = ({ path, number, text }: Line) => `${path}:${number}: ${shorten(text, MAX_LINE_CHARS)}`;

/** The lines in a tool's result. They are read from there, since a policy may have withheld or changed some. */
export function linesIn({ text, isError }: ToolResultPart): Line[] {
  const found = isError ? [] : [...text.matchAll(new RegExp(ROW, "gm"))];
  return found.map(([, path = "", number, text = ""]) => ({ path, number: Number(number), text }));
}

export function shownToModel(lines: readonly Line[]): string {
  const rows = lines.flatMap(({ path, number, text }, index) => {
    const before = lines[index - 1];
    if (before?.path !== path) return [`${before ? "\n" : ""}File ${path}:`, text];
    return number > before.number + 2 ? ["...", text] : [text];
  });
  return rows.join("\n");
}

/** What a model may choose from, when it is to name one of these lines. */
export function choicesOf(lines: readonly Line[]): string[] {
  return [...new Set(lines.map(({ text }) => text.trim()).filter((text) => /[\p{L}\d]/u.test(text)))];
}
