import type { Tool } from "../core/agent/tool.js";
import { checkToolOptions } from "./check-options.js";
import { fileTools } from "./files/basics.js";
import { checkFiles } from "./options.js";
import { type ToolboxOptions, toolRegistry } from "./registry.js";

/** A function that makes a set of built-in tools for a workspace, such as `presets.default`. */
export type Preset = (options: ToolboxOptions) => Tool[];

/** What most work in a project needs, beside the five file tools. Together they must stay under 1,500 tokens. */
const USUAL = [
  "apply_patch",
  "move_file",
  "delete_file",
  "undo_changes",
  "repo_map",
  "find_symbol",
  "git_view",
  "shell",
  "run_tests",
];

function full(options: ToolboxOptions): Tool[] {
  return Object.values(toolRegistry(options)).flat();
}

function usual(options: ToolboxOptions): Tool[] {
  return [...fileTools(options), ...full(options).filter(({ name }) => USUAL.includes(name))];
}

/** What these tools read never reaches a remote model, even in an agent with no `airgap()` rule. */
function airgapped(options: ToolboxOptions): Tool[] {
  const shell = options.shell?.offline ? options.shell : undefined;
  return usual({ ...options, shell }).map((tool) => ({ ...tool, localOnly: true }));
}

function checked(name: string, preset: Preset): Preset {
  return (options) => {
    checkToolOptions(`presets.${name}()`, options);
    checkFiles(options);
    return preset(options);
  };
}

/**
 * Ready-made sets of built-in tools. `minimal` has the five file tools. `default` adds patches, undo, code
 * outlines, git's views, a shell and tests. `full` has every tool that the options can make. `airgapped` is
 * like `default`, but keeps the thread local-only and uses a shell only if that is offline. Later versions
 * may add to each.
 *
 * @example
 * ```ts
 * import { Agent } from "victor-edge";
 * import { localWorkspace } from "victor-edge/node";
 * import { ollama } from "victor-edge/providers";
 * import { presets } from "victor-edge/tools";
 *
 * const tools = presets.default({ ...localWorkspace("."), needsApproval: true });
 * const agent = new Agent({ model: ollama("qwen3:4b"), tools });
 * ```
 */
export const presets: Readonly<Record<"minimal" | "default" | "full" | "airgapped", Preset>> = {
  minimal: /* @__PURE__ */ checked("minimal", fileTools),
  default: /* @__PURE__ */ checked("default", usual),
  full: /* @__PURE__ */ checked("full", full),
  airgapped: /* @__PURE__ */ checked("airgapped", airgapped),
};
