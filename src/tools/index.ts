export { smallModelHarness } from "./harness/index.js";
export type { ToolOptions } from "./options.js";
export { type Preset, type PresetOptions, presets } from "./presets.js";
export { type ShellToolOptions, shellTool } from "./shell.js";
