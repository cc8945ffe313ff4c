// Reads a unified diff as models write it.

import { parsePatch, type StructuredPatch } from "diff";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { withLineEnding } from "./line-endings.js";
import { linesOf } from "./text-file.js";

const LINE_NUMBERS = /^@@ *-(\d+)\S* \+(\d+)/;

export interface FilePatch extends StructuredPatch {
  /** For each hunk with no line numbers: the text after its "@@", which may name a line above it. */
  headings: (string | undefined)[];
}

export function readPatch(text: string): FilePatch[] {
  const lines = withLineEnding(text, "\n")
    .replace(/^\s*```\w*\n|\n```\s*$/g, "")
    .replace(/\n+$/, "")
    .split("\n");
  let files: StructuredPatch[];
  try {
    files = parsePatch(`${recounted(lines).join("\n")}\n`);
  } catch (error) {
    throw invalidArgument(`The patch is not a unified diff: ${messageOf(error)}`);
  }
  if (!files.length || !files.every(({ oldFileName, newFileName }) => oldFileName && newFileName))
    throw invalidArgument('Begin each file with "--- a/PATH" and "+++ b/PATH", and each hunk with "@@".');
  const headings = lines
    .filter((line) => line.startsWith("@@"))
    .map((line) => (LINE_NUMBERS.test(line) ? undefined : line.replace(/^@@(?:.*@@)?/, "").trim()));
  return files.map((file) => ({ ...file, headings: headings.splice(0, file.hunks.length) }));
}

/** Models miscount a hunk's lines, and leave out its numbers. Its lines say what was meant. */
function recounted(lines: readonly string[]): string[] {
  const beginsFile = (at: number) =>
    ["--- ", "+++ ", "@@"].every((start, offset) => lines[at + offset]?.startsWith(start));
  return lines.map((line, at) => {
    if (!line.startsWith("@@")) return line;
    let end = at + 1;
    while (/^[ +\\-]|^$/.test(lines[end] ?? "end") && !beginsFile(end)) end++;
    while (lines[end - 1] === "") end--;
    const count = (other: string) =>
      lines.slice(at + 1, end).filter((own) => own[0] !== other && own[0] !== "\\").length;
    const [, from = "1", to = from] = LINE_NUMBERS.exec(line) ?? [];
    return `@@ -${from},${count("+")} +${to},${count("-")} @@`;
  });
}

/** Gives each hunk with no line numbers its place in `text`: the first under its heading, or else its only one. */
export function placed(patch: FilePatch, text: string, path: string): StructuredPatch {
  const lines = linesOf(text);
  let from = 0;
  const hunks = patch.hunks.map((hunk, index) => {
    const heading = patch.headings[index];
    const old = hunk.lines.filter((line) => !/^[+\\]/.test(line)).map((line) => line.slice(1));
    if (heading === undefined || !old.length) return hunk;
    const headedAt = heading ? lines.findIndex((line) => line.includes(heading)) : -1;
    const places = [...lines.keys()].filter(
      (at) => at >= Math.max(from, headedAt) && old.every((line, offset) => lines[at + offset] === line),
    );
    if (headedAt < 0 && places.length > 1) {
      throw new VictorError(
        "edit_ambiguous",
        `Hunk ${index + 1} fits ${places.length} places in ${path}, and nothing was changed. Give it line numbers or more context.`,
      );
    }
    const start = places[0] ?? Math.max(from, headedAt);
    from = start + old.length;
    return { ...hunk, oldStart: start + 1 };
  });
  return { ...patch, hunks };
}
