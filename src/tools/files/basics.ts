import type { Tool } from "../../core/agent/tool.js";
import { checkToolOptions } from "../check-options.js";
import type { WorkspaceOptions } from "../options.js";
import { editFileTool } from "./edit-file.js";
import { listFilesTool } from "./list-files.js";
import { readFileTool } from "./read-file.js";
import { searchTool } from "./search.js";
import { writeFileTool } from "./write-file.js";

/**
 * Makes the five tools that read, list, search, write and edit files. They are all that a small model should
 * be shown.
 */
export function fileTools(options: WorkspaceOptions): Tool[] {
  checkToolOptions("fileTools()", options);
  return [readFileTool, listFilesTool, searchTool, writeFileTool, editFileTool].map((make) => make(options));
}
