import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import type { Tool } from "../../core/agent/tool.js";
import type { Files } from "../../core/ports/files.js";
import { whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { find } from "./find.js";
import { labelOf, walk } from "./walk.js";

export function listFilesTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "list_files",
    description: "List the files in a folder.",
    input: v.object({ path: v.optional(v.string()), offset: v.optional(whole()) }),
    effects: ["read"],
    async execute({ path = ".", offset = 0 }, { files, maxOutputChars, ctx }) {
      const { signal } = ctx;
      const found = await find(files, path);
      if (found.kind === "file") return `${found.path} is a file of ${found.size} bytes.`;
      const { paths, next } = await listing(files, found.path, { maxChars: maxOutputChars, offset, signal });
      const more = next
        ? remark(ctx, { pruned: "There are more.", hint: `List a subfolder, or use offset ${next}.` })
        : "";
      return paths.join("\n") + more || (offset > 0 ? "[No more files.]" : "[No files.]");
    },
  });
}

/** As many paths as fit, the shallowest first. `next` is the offset of the first that did not. */
export async function listing(
  files: Files,
  folder: string,
  { maxChars, offset = 0, signal }: { maxChars: number; offset?: number; signal?: AbortSignal },
): Promise<{ paths: string[]; next?: number }> {
  const paths: string[] = [];
  let position = 0;
  let room = maxChars;
  for await (const found of walk(files, folder, signal)) {
    if (position++ < offset) continue;
    const label = labelOf(found);
    room -= label.length + 1;
    if (room < 0 && paths.length) return { paths, next: position - 1 };
    paths.push(label);
  }
  return { paths };
}
