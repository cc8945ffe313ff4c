import type { Tool } from "../core/agent/tool.js";
import { invalidArgument } from "../core/errors.js";
import type { Files } from "../core/ports/files.js";
import type { Shell } from "../core/ports/shell.js";
import { editFileTool } from "./edit-file.js";
import { listFilesTool } from "./list-files.js";
import { settingsOf } from "./options.js";
import { readFileTool } from "./read-file.js";
import { searchTool } from "./search.js";
import { type ShellToolOptions, shellTool } from "./shell.js";
import { writeFileTool } from "./write-file.js";

export interface PresetOptions extends ShellToolOptions {
  files: Files;
  /** Without it, no preset has the `shell` tool. */
  shell?: Shell;
}

export type Preset = (options: PresetOptions) => Tool[];

function fileTools(options: PresetOptions): Tool[] {
  if (!options?.files) throw invalidArgument('A preset needs `files`, such as localFiles(".").');
  const settings = settingsOf(options);
  const makers = [readFileTool, listFilesTool, searchTool, writeFileTool, editFileTool];
  return makers.map((make) => make(options.files, settings));
}

function allTools(options: PresetOptions): Tool[] {
  return [...fileTools(options), ...(options.shell ? [shellTool(options.shell, options)] : [])];
}

/** Sets of built-in tools. Later versions may add to each. `airgapped` has no shell, which could reach a network. */
export const presets: Readonly<Record<"minimal" | "default" | "full" | "airgapped", Preset>> = {
  minimal: fileTools,
  default: allTools,
  full: allTools,
  airgapped: fileTools,
};
