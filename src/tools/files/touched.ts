import { portsOf } from "../../core/agent/ports.js";
import type { Tool } from "../../core/agent/tool.js";
import { journalOf } from "../../core/journal/access.js";
import type { Files } from "../../core/ports/files.js";
import { walk } from "./walk.js";

/** In a larger workspace, looking twice at every file would slow each command. */
const MAX_FILES = 2000;

/** The tool, which also stores which files changed while it ran, so that an undo can say what it leaves. */
export function notingTouched(tool: Tool): Tool {
  return {
    ...tool,
    async execute(input, ctx) {
      const { files } = portsOf(ctx, tool.ports ?? {});
      const look = async () => files && stampsOf(files, ctx.signal).catch(() => undefined);
      const before = await look();
      try {
        return await tool.execute(input, ctx);
      } finally {
        const after = before && (await look());
        if (after) {
          const paths = new Set([...before.keys(), ...after.keys()]);
          const touched = [...paths].filter((path) => before.get(path) !== after.get(path));
          journalOf(ctx).write("files", { touched });
        }
      }
    },
  };
}

/** The size, time and mode of each file that git would not ignore. Nothing if there are too many. */
async function stampsOf(files: Files, signal: AbortSignal): Promise<Map<string, string> | undefined> {
  const paths: string[] = [];
  for await (const { path, kind } of walk(files, ".", signal))
    if (kind === "file" && paths.push(path) > MAX_FILES) return undefined;
  const stamps = paths.map(async (path) => [path, JSON.stringify(await files.stat(path))] as const);
  return new Map(await Promise.all(stamps));
}
