import * as v from "valibot";
import { type Tool, tool } from "../core/agent/tool.js";
import { invalidArgument } from "../core/errors.js";
import type { Files } from "../core/ports/files.js";
import { type Change, diffOf, writablePath } from "./change.js";
import type { Settings } from "./options.js";
import { lineEndingOf, readText, withLineEnding } from "./text-file.js";

const BOM = "\ufeff";

export function writeFileTool(files: Files, { needsApproval }: Settings): Tool {
  async function plan(input: { path: string; content: string }): Promise<Change> {
    if (input.path.endsWith("/"))
      throw invalidArgument("The path needs a file name. Folders are created as needed.");
    const path = await writablePath(files, input.path);
    const info = await files.stat(path);
    if (!info) return { path, after: input.content };

    // A model is shown neither line endings nor the mark, so it cannot mean to change them.
    const before = await readText(files, { ...info, path }, true);
    const ending = lineEndingOf(before);
    const text = ending ? withLineEnding(input.content, ending) : input.content;
    return { path, before, after: before.startsWith(BOM) && !text.startsWith(BOM) ? BOM + text : text };
  }

  return tool({
    name: "write_file",
    description: "Create a file, or replace all of it.",
    input: v.object({ path: v.string(), content: v.string() }),
    effects: ["write"],
    needsApproval,
    preview: async (input) => diffOf(await plan(input)),
    async execute(input) {
      const { path, before, after } = await plan(input);
      await files.write(path, after);
      return `${before === undefined ? "Created" : "Replaced"} ${path}.`;
    },
  });
}
