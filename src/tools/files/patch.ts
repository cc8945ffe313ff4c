import { applyPatch, type StructuredPatch } from "diff";
import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import { fitted, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { diffOf } from "./change.js";
import { changingTool } from "./changing-tool.js";
import type { Draft } from "./draft.js";
import { find } from "./find.js";
import { type Replacement, withReplacements } from "./line-endings.js";
import { type FilePatch, placed, readPatch } from "./read-patch.js";
import { readText } from "./text-file.js";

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
      const read = async (path: string) =>
        readText(bench.files, await find(bench.files, path), bench.encodingNotes);
      const [before, after] = [await read(from), await read(to)];
      if (before === after) return "They are the same.";
      return fitted(diffOf({ path: from, before, after }), bench, "Read the files in ranges.");
    },
  });
}

async function planFile(patch: FilePatch, draft: Draft): Promise<void> {
  const names = [patch.oldFileName, patch.newFileName].map((name) =>
    name === "/dev/null" ? undefined : name,
  );
  const isPrefixed = (names[0] ?? "a/").startsWith("a/") && (names[1] ?? "b/").startsWith("b/");
  const [from, to] = names.map((name) => name?.slice(isPrefixed ? 2 : 0));
  const patched = (text: string) => {
    const result = applied(placed(patch, text, from ?? ""), text);
    if (result !== undefined) return result;
    throw new VictorError(
      "edit_no_match",
      `The patch does not fit ${from ?? to}, and nothing was changed. Read the file again.`,
    );
  };
  if (patch.isBinary || patch.isCopy || (patch.oldMode && patch.newMode))
    throw invalidArgument(
      `A patch cannot copy a file, change its mode or change a binary one, as it would ${to ?? from}.`,
    );
  if (!from || patch.isCreate)
    return draft.create(to ?? "", patched(""), patch.newMode === "100755" ? 0o755 : undefined);
  await draft.edit(from, patched);
  if (!to || patch.isDelete) await draft.remove(from);
  else if (to !== from) await draft.move(from, to);
}

/**
 * Nothing if the patch does not fit. Each line goes in with its place in `text` before a NUL, which no text
 * has, so the result shows which lines stayed. Those are not written again.
 */
function applied(patch: StructuredPatch, text: string): string | undefined {
  const numbered = text.replace(
    /([^\r\n]*)(\r\n?|\n)|[^\r\n]+/g,
    (whole, line, ending, start) => `${start},${start + whole.length}\0${ending ? `${line}\n` : whole}`,
  );
  const isSame = (line: string | undefined, wanted: string) =>
    line !== undefined && unmarked(line.slice(line.indexOf("\0") + 1)) === unmarked(wanted);
  const isInHunk = (number: number) =>
    patch.hunks.some(({ oldStart, oldLines }) => number >= oldStart && number < oldStart + oldLines);
  // A hunk may be elsewhere than it says, or differ in its context. With both, it could be another place that looks alike.
  let result = applyPatch(numbered, patch, { compareLine: (_, line, __, wanted) => isSame(line, wanted) });
  if (result === false)
    result = applyPatch(numbered, patch, {
      fuzzFactor: FUZZ,
      compareLine: (number, line, _, wanted) => isInHunk(number) && isSame(line, wanted),
    });
  if (result === false) return undefined;

  const replacements: Replacement[] = [];
  let [start, added] = [0, ""];
  for (const [line] of result.matchAll(/[^\n]*\n|[^\n]+/g)) {
    const [place = "", from, to] = /^(\d+),(\d+)\0/.exec(line) ?? [];
    // The last line may gain or lose its ending, and then counts as changed.
    if (!place || line.endsWith("\n") !== /[\r\n]/.test(text.charAt(Number(to) - 1))) {
      added += line.slice(place.length);
      continue;
    }
    if (added || start < Number(from)) replacements.push({ start, end: Number(from), text: added });
    [start, added] = [Number(to), ""];
  }
  return withReplacements(text, [...replacements, { start, end: text.length, text: added }]);
}

/** A patch that git made has the file's byte-order mark on its first line. */
const unmarked = (line: string) => line.replace(/^\ufeff/, "");
