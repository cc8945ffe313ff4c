import * as v from "valibot";
import { Session } from "../../core/agent/session.js";
import type { Tool } from "../../core/agent/tool.js";
import { closeOpenCalls } from "../../core/agent/tool-calls.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import { journalOf } from "../../core/journal/access.js";
import { type Draft, dataOf } from "../../core/journal/entry.js";
import type { Program } from "../../core/journal/program.js";
import { threadNotFound } from "../../core/journal/root-run.js";
import { Runner } from "../../core/journal/runner.js";
import { throwStoreFailure } from "../../core/journal/store-failures.js";
import { latestTurnOf, turnsOf } from "../../core/journal/turns.js";
import { checkOptions } from "../../core/options.js";
import type { Files } from "../../core/ports/files.js";
import type { Store } from "../../core/ports/store.js";
import { type Bench, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { applyChanges, diffOf } from "./change.js";
import type { FilesEntry } from "./history.js";
import { planUndo } from "./undo-plan.js";

/** The options of `undoTurn()`, which make an undo safe to retry. */
export interface UndoOptions {
  /** A repeated key gives the first undo's result, and takes back no further turn. Use it if you retry. */
  key?: string;
}

export function undoTool(options: WorkspaceOptions): Tool {
  // A file of credentials that the model created can go again. Its content is never shown to the model.
  const plan = async ({ ctx, withSecrets }: Bench) =>
    planUndo(await journalOf(ctx).wholeThread(), withSecrets.files);
  return workspaceTool(options, {
    name: "undo_changes",
    description: "Undo the file changes of the latest turn that made any.",
    input: v.object({}),
    effects: ["write"],
    idempotent: true,
    async preview(_, bench) {
      const { changes, entry } = await plan(bench);
      return entry.refusal ?? changes.map(diffOf).join("");
    },
    async execute(_, bench) {
      const { changes, entry } = await plan(bench);
      await applyChanges(bench.withSecrets.files, changes);
      journalOf(bench.ctx).write("files", entry);
      return `Restored ${restoredBy(entry).join(", ") || "nothing"}.`;
    },
  });
}

/**
 * Takes back what the built-in tools wrote in the latest turn of a thread that has changes left, and tells its
 * agent so. Returns the paths. It changes nothing if one of those files has changed since. If the turn ran
 * commands that may have changed files, it throws `cannot_undo` once, and the next call goes on.
 */
export async function undoTurn(
  store: Store,
  thread: string,
  files: Files,
  options: UndoOptions = {},
): Promise<string[]> {
  checkOptions("undoTurn()", options, ["key"]);
  const entries = await store.read(thread, { to: 1 }).catch(throwStoreFailure);
  const kind = turnsOf({ path: "", entries })[0]?.kind as Program<object>["kind"] | undefined;
  if (!kind) throw threadNotFound(thread);
  const program: Program<{ entry?: FilesEntry }> = {
    kind,
    async begin(history) {
      const { changes, entry } = await planUndo(history.entries, files);
      // The entry comes last. Until it is stored, every undo is about this same turn.
      await applyChanges(files, changes);
      if (kind !== "agent") return [["files", entry]];
      const text = `[I have undone your changes to: ${entry.restored?.join(", ")}]`;
      const input: Draft[] = entry.restored ? [["agent.input", { parts: [{ type: "text", text }] }]] : [];
      return [...closeOpenCalls(new Session(history)), ["files", entry], ...input];
    },
    advance: async () => undefined,
    report: (history) => ({ entry: dataOf<FilesEntry>(latestTurnOf(history), "files")[0] }),
  };
  const { entry } = await new Runner(store).run(program, { thread, ifPaused: "decline", key: options.key });
  if (!entry) throw invalidArgument(`The key "${options.key}" belongs to a run of this thread. Use another.`);
  return restoredBy(entry);
}

function restoredBy({ refusal, restored = [] }: FilesEntry): string[] {
  if (refusal) throw new VictorError("cannot_undo", refusal);
  return [...restored];
}
