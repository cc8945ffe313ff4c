import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import type { RunContext } from "../../core/journal/context.js";
import { settingsOf, type ToolOptions } from "../options.js";

/** A compiled workflow or graph. */
export interface Invocable {
  invoke(
    input: never,
    options: { parent: RunContext },
  ): Promise<{ status: string; reason?: string; state: unknown }>;
}

/** The workflow runs inside the caller's thread, so it pauses and resumes with it. */
export function workflowTool(workflows: Readonly<Record<string, Invocable>>, options: ToolOptions): Tool {
  return tool({
    name: "run_workflow",
    description: "Run a named workflow on an input, and get its final state.",
    input: v.object({
      name: v.picklist(Object.keys(workflows).sort()),
      input: v.optional(v.record(v.string(), v.unknown())),
    }),
    // What its nodes do is not known here.
    effects: ["read", "write", "exec", "network"],
    idempotent: true,
    needsApproval: settingsOf(options).needsApproval,
    preview: ({ name, input = {} }) => `${name} ${JSON.stringify(input)}`,
    async execute({ name, input = {} }, parent) {
      const { status, reason, state } = await (workflows[name] as Invocable).invoke(input as never, {
        parent,
      });
      if (status === "done") return state;
      throw new Error(`${name} stopped before it finished (${reason}).`);
    },
  });
}
