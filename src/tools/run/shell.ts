import * as v from "valibot";
import { portsOf } from "../../core/agent/ports.js";
import { type Tool, tool } from "../../core/agent/tool.js";
import type { Shell } from "../../core/ports/shell.js";
import { settingsOf, type ToolOptions } from "../options.js";
import { effectsOn, outputOf } from "./command.js";

/** The tool `shell`. It can do whatever the `Shell` can. */
export function shellTool(shell: Shell, options: ToolOptions = {}): Tool {
  const settings = settingsOf(options);
  return tool({
    name: "shell",
    description: "Run a shell command.",
    input: v.object({ command: v.string() }),
    effects: effectsOn(shell),
    ports: { shell },
    needsApproval: settings.needsApproval,
    preview: ({ command }) => command,
    execute: ({ command }, ctx) => outputOf(command, { ...settings, ...portsOf(ctx, { shell }), ctx }),
  });
}
