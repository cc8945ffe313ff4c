import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import type { WorkspaceOptions } from "../options.js";
import { changingTool } from "./changing-tool.js";
import { styledAs } from "./line-endings.js";

export function writeFileTool(options: WorkspaceOptions): Tool {
  return changingTool(options, {
    name: "write_file",
    description: "Create a file, or replace all of it.",
    input: v.object({ path: v.string(), content: v.string() }),
    reliesOn: "whole",
    async plan({ path, content }, draft) {
      if (path.endsWith("/"))
        throw invalidArgument("The path needs a file name. Folders are created as needed.");
      const isNew = !(await draft.files.stat(path));
      await (isNew ? draft.create(path, content) : draft.edit(path, (old) => styledAs(old, content)));
      return `${isNew ? "Created" : "Replaced"} ${await draft.files.resolve(path)}.`;
    },
  });
}
