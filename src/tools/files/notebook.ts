import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";
import { shorten } from "../excerpt.js";
import { fitted, maybeText, whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { changingTool } from "./changing-tool.js";
import { find } from "./find.js";
import { spliceCell } from "./notebook-cells.js";
import { NO_LINES, noteSeen } from "./seen.js";
import { decoded, readBytes } from "./text-file.js";

const MAX_OUTPUT_CHARS = 300;

type Lines = string | string[];
interface Cell {
  cell_type: string;
  source: Lines;
  id?: string;
  metadata?: object;
  attachments?: object;
  outputs?: { text?: Lines; evalue?: string; data?: { "text/plain"?: Lines } }[];
}

function notebookOf(text: string, path: string) {
  const notebook = tryParseJson(text) as { cells?: Cell[]; nbformat_minor?: number } | undefined;
  if (Array.isArray(notebook?.cells)) return { ...notebook, cells: notebook.cells };
  throw invalidArgument(`"${path}" is not a Jupyter notebook of format 4.`);
}

const joined = (lines: Lines = "") => [lines].flat().join("");

export function readNotebookTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "read_notebook",
    description: "Read a Jupyter notebook's cells and outputs.",
    input: v.object({ path: v.string(), first_cell: v.optional(whole()) }),
    effects: ["read"],
    async execute({ path, first_cell = 1 }, bench) {
      const file = await find(bench.files, path);
      const bytes = await readBytes(bench.files, file);
      const { cells } = notebookOf(decoded(bytes, file.path, bench.encodingNotes).text, path);
      const shown = cells.map(({ cell_type, source, outputs = [] }, index) => {
        const printed = outputs
          .map(({ text, evalue, data }) => joined(text ?? evalue ?? data?.["text/plain"]))
          .join("");
        const output = printed && `\nOutput: ${shorten(printed.trimEnd(), MAX_OUTPUT_CHARS)}`;
        return `[Cell ${index + 1}, ${cell_type}]\n${joined(source)}${output}`;
      });
      const text = shown.slice(Math.max(first_cell - 1, 0)).join("\n") || "[No cells.]";
      const isAll = first_cell <= 1 && text.length <= bench.maxOutputChars;
      await noteSeen(bench.ctx, file.path, bytes, isAll ? undefined : NO_LINES);
      return fitted(text, bench, "Use first_cell.");
    },
  });
}

export function editNotebookTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "edit_notebook",
    description: "Replace, insert or delete a notebook's cell. Cells count from 1.",
    input: v.object({
      path: v.string(),
      action: v.picklist(["replace", "insert", "delete"]),
      cell: whole(),
      source: maybeText(),
      type: v.optional(v.picklist(["code", "markdown"])),
    }),
    reliesOn: "latest",
    plan: ({ path, action, cell, source, type }, draft) =>
      draft.edit(path, (text) => {
        const { cells, nbformat_minor = 0 } = notebookOf(text, path);
        const last = cells.length + Number(action === "insert");
        if (cell < 1 || cell > last) throw invalidArgument(`cell must be 1 to ${last}.`);
        if (action !== "delete" && source === undefined) throw invalidArgument("The cell needs its source.");

        const old = action === "insert" ? undefined : cells[cell - 1];
        const cell_type = type ?? old?.cell_type ?? "code";
        // In the order in which Jupyter writes the keys. Old outputs would belong to other code.
        const isCode = cell_type === "code";
        const made = {
          attachments: isCode ? undefined : old?.attachments,
          cell_type,
          execution_count: isCode ? null : undefined,
          id: old?.id ?? (nbformat_minor >= 5 ? freeId(cells) : undefined),
          metadata: old?.metadata ?? {},
          outputs: isCode ? [] : undefined,
          source: source?.match(/[^\n]*\n|[^\n]+/g) ?? [],
        };
        return spliceCell(text, cell - 1, action !== "insert", action === "delete" ? undefined : made);
      }),
  });
}

/** The same in the preview and in the call. */
function freeId(cells: readonly Cell[]): string {
  let number = cells.length;
  while (cells.some(({ id }) => id === `cell-${number}`)) number++;
  return `cell-${number}`;
}
