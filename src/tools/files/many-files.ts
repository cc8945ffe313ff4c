import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { counted, fitted, maybeText } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { changingTool } from "./changing-tool.js";
import { replaceEach, replaceOnce } from "./edit-file.js";
import { find } from "./find.js";
import { compileRegex } from "./regex.js";
import { textFilesIn } from "./sources.js";
import { savedLike } from "./text-file.js";

/** A template may be read-only, and what is made from it should not be. */
const OWNER_WRITES = 0o200;

const MAX_FILES = 500;

export function editFilesTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "edit_files",
    description: "Make several edits, all or none.",
    input: v.object({
      edits: v.array(v.object({ path: v.string(), old_text: v.string(), new_text: v.string() })),
    }),
    async plan({ edits }, draft) {
      for (const [index, { path, old_text, new_text }] of edits.entries()) {
        await draft
          .edit(path, (text) => replaceOnce(text, old_text, new_text))
          .catch((error) => {
            throw new VictorError(
              error.code,
              `No edit was made. Edit ${index + 1}, in ${path}: ${messageOf(error)}`,
            );
          });
      }
    },
  });
}

export function replaceTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "replace_in_files",
    description: "Replace every occurrence in a file or folder. With regex, $1 is a group.",
    input: v.object({
      old_text: v.pipe(v.string(), v.nonEmpty()),
      new_text: v.string(),
      path: maybeText(),
      glob: maybeText(),
      regex: v.optional(v.boolean()),
    }),
    async plan({ old_text, new_text, path = ".", glob, regex }, draft, bench) {
      const pattern = regex ? await compileRegex(old_text) : undefined;
      const replace = (text: string) =>
        pattern ? pattern.replaceAll(text, new_text) : replaceEach(text, old_text, new_text);
      const paths: string[] = [];
      for await (const file of textFilesIn(bench, path, glob)) {
        if (replace(file.text) === file.text) continue;
        if (paths.push(file.path) > MAX_FILES)
          throw invalidArgument(`Over ${MAX_FILES} files match, and none was changed. Narrow the path.`);
        await draft.edit(file.path, replace);
      }
      if (!paths.length)
        throw new VictorError("edit_no_match", "old_text is in no file. Its letter case must match.");
      return fitted(
        `Changed ${counted(paths.length, "file")}:\n${paths.join("\n")}`,
        bench,
        "All were changed.",
      );
    },
  });
}

export function moveFileTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "move_file",
    description: "Move or rename a file.",
    input: v.object({ from: v.string(), to: v.string() }),
    async plan({ from, to }, draft) {
      const isFolder = to.endsWith("/") || (await draft.files.stat(to))?.kind === "directory";
      const target = isFolder ? `${to.replace(/\/$/, "")}/${from.split("/").at(-1)}` : to;
      await draft.move(from, target);
      return `Moved ${from} to ${target}.`;
    },
  });
}

export function deleteFileTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "delete_file",
    description: "Delete a file.",
    input: v.object({ path: v.string() }),
    reliesOn: "whole",
    plan: async ({ path }, draft) => void (await draft.remove(path)),
  });
}

export function scaffoldTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "scaffold",
    description: "Copy a template folder, filling each {{name}} in its paths and files from values.",
    input: v.object({
      template_path: v.string(),
      to: v.string(),
      values: v.optional(v.record(v.string(), v.string())),
    }),
    async plan({ template_path, to, values = {} }, draft, bench) {
      const fill = (text: string) =>
        // `${{ name }}` belongs to CI files, which templates often hold.
        text.replace(/(?<!\$)\{\{ ?(\w+) ?\}\}/g, (_, name: string) => {
          if (Object.hasOwn(values, name)) return values[name] as string;
          throw invalidArgument(`The template needs a value for "${name}". Nothing was created.`);
        });
      const root = await find(draft.files, template_path);
      if (root.kind !== "directory" || root.path === ".")
        throw invalidArgument("A template is a folder in the workspace.");
      for await (const file of textFilesIn(bench, root.path)) {
        const { path, text, mode } = file;
        const content = savedLike(file, fill(text), path);
        await draft.create(to + fill(path.slice(root.path.length)), content, mode && mode | OWNER_WRITES);
      }
    },
  });
}
