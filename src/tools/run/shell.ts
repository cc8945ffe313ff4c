import * as v from "valibot";
import { portsOf } from "../../core/agent/ports.js";
import { withoutSecrets } from "../../core/agent/secret-files.js";
import { type Tool, tool } from "../../core/agent/tool.js";
import type { RunContext } from "../../core/journal/context.js";
import type { Files } from "../../core/ports/files.js";
import type { Shell } from "../../core/ports/shell.js";
import { checkToolOptions } from "../check-options.js";
import { noteSeen } from "../files/seen.js";
import { textIfAny } from "../files/text-file.js";
import { settingsOf, type WorkspaceOptions } from "../options.js";
import { runningPrograms } from "../outward.js";
import { effectsOn, outputOf } from "./command.js";

const MAX_WORDS = 20;

/**
 * Makes the tool `shell`, with which a model can do whatever this `Shell` can. Give it `files` too, so that
 * it keeps track of the files that a command prints or changes.
 */
export function shellTool(shell: Shell, options: Partial<WorkspaceOptions> = {}): Tool {
  checkToolOptions("shellTool()", options);
  const settings = settingsOf(options);
  const ports = { shell, files: options.files };
  const made = tool({
    name: "shell",
    description: "Run a shell command.",
    input: v.object({ command: v.string() }),
    effects: effectsOn(shell),
    ports,
    needsApproval: settings.needsApproval,
    preview: ({ command }) => command,
    async execute({ command }, ctx) {
      const { shell, files } = withoutSecrets(portsOf(ctx, ports), options.secretFiles);
      const output = await outputOf(command, { ...settingsOf(options, ctx.contextWindow), shell, ctx });
      if (files) await notePrinted(command, output, files, ctx);
      return output;
    },
  });
  return runningPrograms(options, made);
}

/** A file that a command names and prints whole, as `cat` does, has been read. */
async function notePrinted(command: string, output: string, files: Files, ctx: RunContext): Promise<void> {
  for (const path of [...new Set(command.match(/[^\s"'<>|;&]+/g))].slice(0, MAX_WORDS)) {
    const info = await files.stat(path).catch(() => undefined);
    // A character has at most four bytes.
    if (info?.kind !== "file" || info.size > 4 * output.length) continue;
    const bytes = await files.read(path).catch(() => undefined);
    const text = bytes && textIfAny(bytes)?.trim();
    if (text && output.includes(text)) await noteSeen(ctx, await files.resolve(path), bytes);
  }
}
