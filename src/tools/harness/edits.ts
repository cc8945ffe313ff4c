import { structuredPatch } from "diff";
import { withLineEnding } from "../files/line-endings.js";
import { textAt } from "../files/text-file.js";
import type { Call } from "./job.js";
import type { Work } from "./task.js";

/** A file's lines, split so that joining them gives it back. */
export async function linesAt({ files }: Work, path: string): Promise<string[]> {
  return withLineEnding((await textAt(files, path)) ?? "", "\n").split("\n");
}

/** The calls of `edit_file` that turn one text into another, when they run in order. */
export function editsBetween(path: string, before: readonly string[], after: readonly string[]): Call[] {
  const texts = [before, after].map((lines) => `${lines.join("\n")}\n`) as [string, string];
  let now = [...before];
  return structuredPatch("", "", ...texts, "", "", { context: 1 }).hunks.map(
    ({ newStart, oldLines, newLines }) => {
      const [start, whole] = [newStart - 1, now.join("\n")];
      const next = now.toSpliced(start, oldLines, ...after.slice(start, start + newLines));
      const span = (lines: readonly string[], count: number, margin: number) =>
        lines.slice(Math.max(start - margin, 0), start + count + margin).join("\n");
      let margin = 0;
      while (margin < now.length && !isOnceIn(whole, span(now, oldLines, margin))) margin++;
      const args = { path, old_text: span(now, oldLines, margin), new_text: span(next, newLines, margin) };
      now = next;
      return ["edit_file", args];
    },
  );
}

const isOnceIn = (whole: string, part: string) => !!part && whole.indexOf(part) === whole.lastIndexOf(part);
