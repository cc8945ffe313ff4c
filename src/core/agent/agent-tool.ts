import * as v from "valibot";
import type { RunContext } from "../journal/context.js";
import { checkOptions } from "../options.js";
import type { Agent } from "./agent.js";
import type { Schema } from "./schema.js";
import { effectsOf, type Tool, tool } from "./tool.js";

export interface AgentToolOptions {
  name: string;
  /** Tells the calling model when to delegate. */
  description: string;
  /** Makes the subagent's answer typed. */
  output?: Schema;
  needsApproval?: boolean;
}

/**
 * An agent as another's tool. It runs inside the caller's thread, and starts afresh on each call. The tool
 * has the effects of all the agent's tools, its middleware's too, so subagents that only read run concurrently.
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
