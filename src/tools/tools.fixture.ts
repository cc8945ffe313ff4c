import { readFileSync } from "node:fs";
import { join } from "node:path";
import { localWorkspace } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { callerOf } from "./caller.fixture.js";
import { presets } from "./index.js";

/** The full preset on a real folder. */
export function toolsOn(
  contents: Record<string, string | Uint8Array> = {},
  { use, sandbox = false, env, ...options } = {},
) {
  const root = workspace(contents);
  const ports = localWorkspace(root, { sandbox, env });
  return {
    root,
    ...ports,
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    ...callerOf(presets.full({ ...ports, needsApproval: false, ...options }), use),
  };
}
