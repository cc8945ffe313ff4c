// Lets a workflow judge a model by the files that its calls wrote, whatever it says about them.
import type { RunContext, Tool } from "../../index.js";

const WRITTEN = "victor.verticals.written";

/** The same tool. If it is `write_file` or `edit_file`, it also notes each path that it has written. */
export function notingWrites(tool: Tool): Tool {
  if (tool.name !== "write_file" && tool.name !== "edit_file") return tool;
  return {
    ...tool,
    async execute(input, ctx) {
      const output = await tool.execute(input, ctx);
      const { path } = input as { path: string };
      await ctx.state("workflow").update<string[]>(WRITTEN, (paths = []) => [...new Set([...paths, path])]);
      return output;
    },
  };
}

export async function writtenPaths(ctx: RunContext): Promise<string[]> {
  return (await ctx.state("workflow").get<string[]>(WRITTEN)) ?? [];
}
