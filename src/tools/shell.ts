import * as v from "valibot";
import { type Tool, tool } from "../core/agent/tool.js";
import { checkCounts, VictorError } from "../core/errors.js";
import type { Shell } from "../core/ports/shell.js";
import { Excerpt } from "./excerpt.js";
import { settingsOf, type ToolOptions } from "./options.js";

export interface ShellToolOptions extends ToolOptions {
  /** How long a command may run. The default is two minutes. */
  timeoutMs?: number;
}

/** The tool `shell`. It can do whatever the `Shell` can. */
export function shellTool(shell: Shell, options: ShellToolOptions = {}): Tool {
  const { needsApproval, maxOutputChars } = settingsOf(options);
  const { timeoutMs = 120_000 } = options;
  checkCounts(1, { timeoutMs });

  return tool({
    name: "shell",
    description: "Run a shell command.",
    input: v.object({ command: v.string() }),
    effects: ["read", "write", "exec", "network"],
    needsApproval,
    preview: ({ command }) => command,
    async execute({ command }, { signal }) {
      // Both streams in the order they came, as a terminal would show them.
      const output = new Excerpt(maxOutputChars);
      const onOutput = (text: string) => output.add(text);
      const { exitCode, timedOut } = await shell.run(command, {
        timeoutMs,
        signal,
        maxOutputChars,
        onOutput,
      });

      const advice = output.isCut ? "\n[To see the rest, send the output to a file and read that.]" : "";
      const text = `${output}`.trimEnd() + advice;
      if (timedOut)
        throw new VictorError("timeout", `Stopped after ${timeoutMs / 1000} s.\n${text}`.trimEnd());
      if (exitCode) throw new VictorError("command_failed", `Exit code ${exitCode}.\n${text}`.trimEnd());
      return text || "[Done, with no output.]";
    },
  });
}
