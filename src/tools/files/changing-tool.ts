import type { Effect, Tool } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import { scopeOf } from "../../core/journal/context.js";
import { dataOf } from "../../core/journal/entry.js";
import { type Bench, type Definition, fitted, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { applyChanges, type Change, diffOf } from "./change.js";
import { Draft } from "./draft.js";
import { type FilesEntry, fingerprintOf, reversalOf } from "./history.js";

interface Changing<Input> extends Pick<Definition<Input>, "name" | "description" | "input"> {
  effects?: readonly Effect[];
  /** Plans the changes, and may return what to tell the model. It runs for the preview, and again for the call. */
  plan(input: Input, draft: Draft, bench: Bench): Promise<string | void>;
}

/**
 * A tool that changes files. Its preview is their diff, it makes all of its changes or none, it refuses a file
 * that has changed since the preview, and the journal keeps what is needed to undo it.
 */
export function changingTool<Input>(
  options: WorkspaceOptions,
  { plan, ...definition }: Changing<Input>,
): Tool {
  async function planned(input: Input, bench: Bench) {
    const draft = new Draft(bench.files);
    const summary = await plan(input, draft, bench);
    return { changes: draft.changes, summary };
  }

  return workspaceTool<Input>(options, {
    effects: ["write"],
    ...definition,
    async preview(input, bench) {
      const { changes } = await planned(input, bench);
      const previewed = await Promise.all(
        changes.map(async ({ path, before }) => [path, await fingerprintOf(before)]),
      );
      scopeOf(bench.ctx).write("files", { previewed });
      return changes.map(diffOf).join("") || "No file would change.";
    },
    async execute(input, bench) {
      const scope = scopeOf(bench.ctx);
      await checkUnchanged(dataOf<FilesEntry>(scope, "files").at(-1), bench);
      const { changes, summary } = await planned(input, bench);
      if (changes.length) {
        scope.write("files", { changed: await Promise.all(changes.map(reversalOf)) });
        await scope.commit();
        await applyChanges(bench.files, changes);
      }
      return (
        summary ?? fitted(changes.map(describe).join("\n") || "No file changed.", bench, "All were made.")
      );
    },
  });
}

async function checkUnchanged({ previewed = [] }: FilesEntry = {}, { files }: Bench): Promise<void> {
  for (const [path, seen] of previewed) {
    const now = (await files.stat(path)) && (await files.read(path));
    if ((await fingerprintOf(now)) === seen) continue;
    const advice = "Nothing was written. Read it again, and repeat the call if it still fits.";
    throw new VictorError("file_changed", `"${path}" has changed since the preview. ${advice}`);
  }
}

function describe({ path, before, after }: Change): string {
  return `${before === undefined ? "Created" : after === undefined ? "Deleted" : "Edited"} ${path}.`;
}
