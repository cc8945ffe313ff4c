import * as v from "valibot";
import type { RunContext } from "../journal/context.js";
import { checkOptions } from "../options.js";
import type { Agent } from "./agent.js";
import type { Schema } from "./schema.js";
import { effectsOf, type Tool, tool } from "./tool.js";

/** How `agentTool()` presents a subagent to the model that may call it. */
export interface AgentToolOptions {
  /** The name by which the calling model knows the tool. */
  name: string;
  /** Tells the calling model when to delegate. */
  description: string;
  /** The schema that the subagent's answer must match. Without it, the tool's result is the answer's text. */
  output?: Schema;
  /** Pauses the run before each call until a person approves it. The default is false. */
  needsApproval?: boolean;
}

/**
 * Turns an agent into a tool, so that another agent can hand it a task. The subagent runs inside the caller's
 * thread, and remembers nothing from one call to the next. The tool has the effects of all the subagent's
 * tools, so subagents that only read run concurrently.
 */
export function agentTool<Context, Metadata>(
  agent: Agent<Context, Metadata>,
  options: AgentToolOptions,
): Tool<{ task: string }, unknown, Context, Metadata> {
  checkOptions("agentTool()", options, ["name", "description", "output", "needsApproval"]);
  const { output: schema, ...definition } = options;
  const added = agent.options.use?.flatMap(({ tools = [] }) => tools) ?? [];
  return tool({
    ...definition,
    input: v.object({
      task: v.pipe(v.string(), v.description("What to do, with all that is needed to do it")),
    }),
    effects: [...new Set(["read" as const, ...[...agent.tools, ...added].flatMap(effectsOf)])],
    idempotent: true,
    async execute({ task }, parent: RunContext<Context, Metadata>) {
      const { status, reason, text, output = text } = await agent.run(task, { parent, output: schema });
      if (status === "done") return output;
      throw new Error(`${definition.name} stopped before it finished (${reason}). ${text}`.trim());
    },
  });
}
