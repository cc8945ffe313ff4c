import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Case, Harness } from "../../../../src/core/evaluation/index.js";
import type { Model } from "../../../../src/core/ports/model.js";
import { localWorkspace } from "../../tools/local-workspace.js";
import { assemble, type LocalAgent } from "../local-agent.js";

/** The command's own agent, in a new folder under `scratch` that holds the case's `files`. Nobody is asked, so a shell must be sandboxed. */
export function harnessIn(
  scratch: string,
  local: LocalAgent,
): (item: Case, model: Model) => Promise<Harness> {
  return async ({ files = {} }, model) => {
    const workspace = localWorkspace(await mkdtemp(join(scratch, "case-")), { sandbox: local.sandbox });
    for (const [path, text] of Object.entries(files as object)) await workspace.files.write(path, `${text}`);
    const options = {
      ...workspace,
      needsApproval: false,
      shell: local.sandbox ? workspace.shell : undefined,
    };
    const { system, tools, use } = assemble(
      { ...local, options, mcpTools: [] },
      { model },
      undefined,
    ).options;
    return { system, tools, use, temperature: 0 };
  };
}
