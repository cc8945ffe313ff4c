import * as v from "valibot";
import { Session } from "../../core/agent/session.js";
import type { Tool } from "../../core/agent/tool.js";
import { closeOpenCalls } from "../../core/agent/tool-calls.js";
import { scopeOf } from "../../core/journal/context.js";
import type { Program } from "../../core/journal/program.js";
import { threadNotFound } from "../../core/journal/root-run.js";
import { Runner } from "../../core/journal/runner.js";
import { turnsOf } from "../../core/journal/turns.js";
import type { Files } from "../../core/ports/files.js";
import type { Store } from "../../core/ports/store.js";
import { type Bench, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { applyChanges, diffOf, writablePath } from "./change.js";
import { planUndo } from "./history.js";

/** A thread can be imported, so its paths are checked as a model's are. */
async function checkedPlan(...args: Parameters<typeof planUndo>) {
  const plan = await planUndo(...args);
  for (const { path } of plan.changes) await writablePath(args[1], path);
  return { ...plan, paths: plan.changes.map(({ path }) => path).sort() };
}

export function undoTool(options: WorkspaceOptions): Tool {
  const plan = ({ ctx, files }: Bench) => checkedPlan(scopeOf(ctx).run.journal.under(""), files);
  return workspaceTool(options, {
    name: "undo_changes",
    description: "Undo the file changes of the latest turn that made any.",
    input: v.object({}),
    effects: ["write"],
    preview: async (_, bench) => (await plan(bench)).changes.map(diffOf).join(""),
    async execute(_, bench) {
      const { changes, undone, paths } = await plan(bench);
      await applyChanges(bench.files, changes);
      scopeOf(bench.ctx).write("files", { undone });
      return `Restored ${paths.join(", ") || "nothing"}.`;
    },
  });
}

/**
 * Takes back what the built-in tools wrote in the latest turn of a thread that has changes left, and
 * tells its agent so. Returns the paths. It changes nothing if one of those files has changed since.
 */
export async function undoTurn(store: Store, thread: string, files: Files): Promise<string[]> {
  let restored: string[] = [];
  const entries = await store.read(thread, { to: 1 });
  const kind = turnsOf({ path: "", entries })[0]?.kind as Program<object>["kind"] | undefined;
  if (!kind) throw threadNotFound(thread);
  const program: Program<object> = {
    kind,
    async begin(history) {
      const { changes, undone, paths } = await checkedPlan(history.entries, files);
      await applyChanges(files, changes);
      restored = paths;
      if (kind !== "agent") return [["files", { undone }]];
      const text = `[I have undone your changes to: ${paths.join(", ")}]`;
      return [
        ...closeOpenCalls(new Session(history)),
        ["files", { undone }],
        ["agent.input", { parts: [{ type: "text", text }] }],
      ];
    },
    advance: async () => undefined,
    report: () => ({}),
  };
  await new Runner(store).run(program, { thread, ifPaused: "decline" });
  return restored;
}
