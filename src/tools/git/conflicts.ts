import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { changingTool } from "../files/changing-tool.js";
import { withReplacements } from "../files/line-endings.js";
import { NO_LINES, noteSeen } from "../files/seen.js";
import { textFilesIn } from "../files/sources.js";
import { counted, fitted, maybeText, whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";

interface Conflict {
  /** From its first marker to the end of its last. */
  start: number;
  end: number;
  ours: string;
  theirs: string;
}

function conflictsIn(text: string): Conflict[] {
  const conflicts: Conflict[] = [];
  let open: { start: number; from: number; ours?: string; isDivided?: boolean } | undefined;
  for (const { 0: line, index } of text.matchAll(/^(?:<{7}|\|{7}|={7}|>{7})(?: .*)?(?:\r?\n|$)/gm)) {
    const after = index + line.length;
    if (line[0] === "<") open = { start: index, from: after };
    else if (open && line[0] !== ">" && !open.isDivided)
      open = {
        ...open,
        ours: open.ours ?? text.slice(open.from, index),
        from: after,
        isDivided: line[0] === "=",
      };
    else if (open?.isDivided && line[0] === ">") {
      conflicts.push({
        start: open.start,
        end: after,
        ours: open.ours ?? "",
        theirs: text.slice(open.from, index),
      });
      open = undefined;
    }
  }
  return conflicts;
}

export function conflictTools(options: WorkspaceOptions): Tool[] {
  const list = workspaceTool(options, {
    name: "list_conflicts",
    description: "Show the merge conflicts in the workspace.",
    input: v.object({ path: maybeText() }),
    effects: ["read"],
    async execute({ path = "." }, bench) {
      const shown: string[] = [];
      for await (const file of textFilesIn(bench, path)) {
        const conflicts = conflictsIn(file.text);
        if (conflicts.length) await noteSeen(bench.ctx, file.path, file.bytes, NO_LINES);
        for (const [index, { ours, theirs }] of conflicts.entries())
          shown.push(`${file.path}, conflict ${index + 1}\nours:\n${ours}theirs:\n${theirs}`);
      }
      return fitted(shown.join("\n").trimEnd() || "No conflicts.", bench, "Narrow the path.");
    },
  });

  const resolve = changingTool(options, {
    name: "resolve_conflict",
    description: "Resolve one conflict of a file, or all, with a side or your own text.",
    input: v.object({
      path: v.string(),
      keep: v.picklist(["ours", "theirs", "both", "text"]),
      conflict: v.optional(whole()),
      text: maybeText(),
    }),
    reliesOn: "latest",
    async plan({ path, keep, conflict, text: own }, draft) {
      const text = await draft.text(path);
      const all = conflictsIn(text);
      const chosen = conflict === undefined ? all : all.slice(conflict - 1, conflict);
      if (!chosen.length) throw invalidArgument(`"${path}" has ${counted(all.length, "conflict")}.`);
      if (keep === "text" && (own === undefined || chosen.length > 1))
        throw invalidArgument("Give the text, and the number of its conflict.");

      if (keep === "text") {
        const written = own ? own.replace(/\n?$/, "\n") : "";
        const replacements = chosen.map(({ start, end }) => ({ start, end, text: written }));
        await draft.edit(path, () => withReplacements(text, replacements));
      } else {
        const pieces = chosen.flatMap(({ end, ours, theirs }, index) => [
          { ours, theirs, both: ours + theirs }[keep],
          text.slice(end, chosen[index + 1]?.start),
        ]);
        await draft.edit(path, () => text.slice(0, chosen[0]?.start) + pieces.join(""));
      }
      return `Resolved ${chosen.length}. ${path} has ${counted(all.length - chosen.length, "conflict")} left.`;
    },
  });
  return [list, resolve];
}
