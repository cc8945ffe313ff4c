import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import { shorten } from "../excerpt.js";
import type { WorkspaceOptions } from "../options.js";
import { changingTool } from "./changing-tool.js";
import { unlikeness } from "./find.js";
import { type Replacement, withLineEnding, withReplacements } from "./line-endings.js";
import { linesOf } from "./text-file.js";

const MAX_MATCHES_NAMED = 5;
const MAX_COMPARED_CHARS = 200;
const MAX_NEAREST_CHARS = 600;

export function editFileTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "edit_file",
    description: "Replace old_text with new_text in a file.",
    input: v.object({ path: v.string(), old_text: v.string(), new_text: v.string() }),
    plan: ({ path, old_text, new_text }, draft) =>
      draft.edit(path, (text) => replaceOnce(text, old_text, new_text)),
  });
}

/** Any line ending matches any other. Everything outside the match stays as it is, mixed endings too. */
export function replaceOnce(text: string, oldText: string, newText: string): string {
  if (!oldText) throw invalidArgument("old_text is empty. Copy the text to replace from the file.");
  if (oldText === newText)
    throw invalidArgument("old_text and new_text are the same, so nothing would change.");
  const wanted = withLineEnding(oldText, "\n");
  const start = advance(text, 0, onlyMatch(withLineEnding(text, "\n"), wanted));
  return withReplacements(text, [{ start, end: advance(text, start, wanted.length), text: newText }]);
}

/** As `replaceOnce`, for each place where `oldText` stands. */
export function replaceEach(text: string, oldText: string, newText: string): string {
  const wanted = withLineEnding(oldText, "\n");
  const replacements: Replacement[] = [];
  for (const between of withLineEnding(text, "\n").split(wanted).slice(0, -1)) {
    const start = advance(text, replacements.at(-1)?.end ?? 0, between.length);
    replacements.push({ start, end: advance(text, start, wanted.length), text: newText });
  }
  return withReplacements(text, replacements);
}

/** The position `count` characters on, where CRLF counts as one. */
function advance(text: string, from: number, count: number): number {
  let position = from;
  for (let left = count; left > 0; left--) position += text.startsWith("\r\n", position) ? 2 : 1;
  return position;
}

function onlyMatch(text: string, wanted: string): number {
  const starts: number[] = [];
  for (
    let at = text.indexOf(wanted);
    at >= 0 && starts.length < MAX_MATCHES_NAMED;
    at = text.indexOf(wanted, at + 1)
  ) {
    starts.push(at);
  }
  if (starts.length === 1) return starts[0] as number;
  if (!starts.length)
    throw new VictorError("edit_no_match", `old_text is not in the file. ${nearestText(text, wanted)}`);
  const lines = new Set(starts.map((start) => text.slice(0, start).split("\n").length));
  throw new VictorError(
    "edit_ambiguous",
    `old_text occurs more than once (line ${[...lines].join(", ")}). Include more of the text around it.`,
  );
}

/** The lines that would match if the longest line of `wanted` stood on the line that is most like it. */
function nearestText(text: string, wanted: string): string {
  const lines = linesOf(text);
  if (!lines.length) return "The file is empty. Use write_file.";
  const comparable = (line: string) => line.trim().slice(0, MAX_COMPARED_CHARS).toLowerCase();
  const wantedLines = linesOf(wanted).map(comparable);
  const anchor = wantedLines.reduce((longest, line) => (line.length > longest.length ? line : longest));

  const scores = lines.map(comparable).map((line) => (line.includes(anchor) ? 0 : unlikeness(line, anchor)));
  const best = scores.indexOf(scores.reduce((least, score) => Math.min(least, score)));
  const first = Math.max(best - wantedLines.indexOf(anchor), 0);
  const nearest = lines.slice(first, first + wantedLines.length).join("\n");
  return `The nearest text is at line ${first + 1}:\n${shorten(nearest, MAX_NEAREST_CHARS)}`;
}
