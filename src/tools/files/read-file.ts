import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { cut } from "../excerpt.js";
import { whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { find } from "./find.js";
import { noteSeen } from "./seen.js";
import { decoded, linesOf, readBytes } from "./text-file.js";

export function readFileTool(options: WorkspaceOptions): Tool {
  const line = v.optional(whole());
  return workspaceTool(options, {
    name: "read_file",
    description: "Read a text file.",
    input: v.object({ path: v.string(), start_line: line, end_line: line }),
    effects: ["read"],
    async execute({ path, start_line = 1, end_line = 0 }, { files, maxOutputChars, ctx, encodingNotes }) {
      const file = await find(files, path);
      const bytes = await readBytes(files, file);
      const lines = linesOf(decoded(bytes, file.path, encodingNotes).text);
      if (!lines.length) return noteSeen(ctx, file.path, bytes).then(() => "[The file is empty.]");
      // Models write 0 and -1 for "from the start" and "to the end".
      const first = Math.max(start_line, 1);
      const last = end_line > 0 ? Math.min(end_line, lines.length) : lines.length;
      if (first > last)
        throw invalidArgument(`No lines are in that range. "${path}" has lines 1-${lines.length}.`);
      const { text, end, ...remarks } = page(lines, first, last, maxOutputChars);
      await noteSeen(ctx, file.path, bytes, [first, end, lines.length]);
      return text + remark(ctx, remarks);
    },
  });
}

/** Lines carry no numbers, so that a model can copy them into an edit as they are. */
function page(lines: readonly string[], first: number, last: number, maxChars: number) {
  let text = lines[first - 1] as string;
  let end = first;
  for (; end < last && text.length + (lines[end] as string).length < maxChars; end++)
    text += `\n${lines[end]}`;

  const notes: string[] = [];
  if (text.length > maxChars) {
    notes.push(`Line ${first} is cut: it has ${text.length} characters. Use search to look inside it.`);
  }
  if (first > 1 || end < lines.length) notes.push(`Lines ${first}-${end} of ${lines.length}.`);
  const hint = end < lines.length ? `For more, use start_line ${end + 1}.` : undefined;
  return { text: cut(text, 0, maxChars), end, pruned: notes.join(" "), hint };
}
