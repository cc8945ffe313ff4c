import { applyPatch, parsePatch, type StructuredPatch } from "diff";
import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { fitted, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { diffOf } from "./change.js";
import { changingTool } from "./changing-tool.js";
import type { Draft } from "./draft.js";
import { find } from "./find.js";
import { BOM, readText, withLineEnding } from "./text-file.js";

/** How many lines of a hunk's context may differ from the file. */
const FUZZ = 2;

export function patchTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "apply_patch",
    description: "Apply a unified diff to one or more files, all or none.",
    input: v.object({ patch: v.string() }),
    async plan({ patch }, draft) {
      for (const file of readPatch(patch)) await planFile(file, draft);
    },
  });
}

export function diffTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "diff_files",
    description: "Show how two files differ, as a unified diff.",
    input: v.object({ from: v.string(), to: v.string() }),
    effects: ["read"],
    async execute({ from, to }, bench) {
      const read = async (path: string) => readText(bench.files, await find(bench.files, path));
      const [before, after] = [await read(from), await read(to)];
      if (before === after) return "They are the same.";
      return fitted(diffOf({ path: from, before, after }), bench, "Read the files in ranges.");
    },
  });
}

function readPatch(text: string): StructuredPatch[] {
  let files: StructuredPatch[];
  try {
    files = parsePatch(recounted(text));
  } catch (error) {
    throw invalidArgument(`The patch is not a unified diff: ${messageOf(error)}`);
  }
  if (files.length && files.every(({ oldFileName, newFileName }) => oldFileName && newFileName)) return files;
  throw invalidArgument('Begin each file with "--- a/PATH" and "+++ b/PATH", and each hunk with "@@".');
}

/** Models miscount a hunk's lines, leave out its numbers, and fence the whole. Its lines say what was meant. */
function recounted(patch: string): string {
  const lines = withLineEnding(patch, "\n")
    .replace(/^\s*```\w*\n|\n```\s*$/g, "")
    .replace(/\n+$/, "")
    .split("\n");
  const endsHunk = (at: number) =>
    !/^[ +\\-]|^$/.test(lines[at] ?? "end") ||
    (lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ "));
  const mended = lines.map((line, at) => {
    if (!line.startsWith("@@")) return line;
    let end = at + 1;
    while (!endsHunk(end)) end++;
    while (lines[end - 1] === "") end--;
    const count = (other: string) =>
      lines.slice(at + 1, end).filter((own) => own[0] !== other && own[0] !== "\\").length;
    const [, from = "1", to = from] = /-(\d+)\S* \+(\d+)/.exec(line) ?? [];
    return `@@ -${from},${count("+")} +${to},${count("-")} @@`;
  });
  return `${mended.join("\n")}\n`;
}

async function planFile(patch: StructuredPatch, draft: Draft): Promise<void> {
  const names = [patch.oldFileName, patch.newFileName].map((name) =>
    name === "/dev/null" ? undefined : name,
  );
  const isPrefixed = (names[0] ?? "a/").startsWith("a/") && (names[1] ?? "b/").startsWith("b/");
  const [from, to] = names.map((name) => name?.slice(isPrefixed ? 2 : 0));
  const patched = (text: string) => {
    const mark = text.startsWith(BOM) && !patch.hunks[0]?.lines[0]?.includes(BOM) ? BOM : "";
    const result = applyPatch(text.slice(mark.length), patch, { fuzzFactor: FUZZ });
    if (result !== false) return mark + result;
    throw new VictorError(
      "edit_no_match",
      `The patch does not fit ${from ?? to}, and nothing was changed. Read the file again.`,
    );
  };
  if (!from) return draft.create(to ?? "", patched(""));
  await draft.edit(from, patched);
  if (!to) await draft.remove(from);
  else if (to !== from) await draft.move(from, to);
}
