// The `write` workflow is judged by the files that its calls wrote, whatever the model says about them.
import type { RunContext, Tool } from "../../index.js";
import { fileTools } from "../../tools/index.js";
import type { Kit } from "../vertical.js";

const WRITTEN = "victor.devops.written";

/** The built-in `write_file` and `edit_file`, which also note each path that they have written. */
export function writingTools(kit: Kit): Tool[] {
  return fileTools(kit)
    .filter(({ name }) => name === "write_file" || name === "edit_file")
    .map((tool) => ({
      ...tool,
      async execute(input, ctx) {
        const output = await tool.execute(input, ctx);
        const { path } = input as { path: string };
        await ctx.state("workflow").update<string[]>(WRITTEN, (paths = []) => [...new Set([...paths, path])]);
        return output;
      },
    }));
}

export async function writtenPaths(ctx: RunContext): Promise<string[]> {
  return (await ctx.state("workflow").get<string[]>(WRITTEN)) ?? [];
}
