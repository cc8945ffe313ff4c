import { readFileSync } from "node:fs";
import { join } from "node:path";
import { localFiles, localShell } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { Agent } from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { presets } from "./index.js";

/** The default preset on a real folder, called through a real agent. */
export function toolsOn(contents: Record<string, string | Uint8Array> = {}, options = {}) {
  const root = workspace(contents);
  const tools = presets.default({ files: localFiles(root), shell: localShell(root), ...options });
  const run = async (name: string, args: object) => {
    const model = scriptedModel([{ calls: [{ name, args }] }, "done"]);
    const { interrupts } = await new Agent({ model, tools }).run("go");
    return { preview: interrupts[0]?.value.preview, result: model.requests[1]?.messages.at(-1)?.parts[0] };
  };
  return {
    root,
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    preview: async (name: string, args: object) => (await run(name, args)).preview,
    /** What the model is shown, after "error: " if the call failed. */
    async call(name: string, args: object = {}): Promise<string> {
      const { result } = await run(name, args);
      return (result.isError ? "error: " : "") + result.text;
    },
  };
}
