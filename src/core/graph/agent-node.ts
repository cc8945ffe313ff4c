import type { Agent, AgentResult } from "../agent/agent.js";
import type { AgentInput } from "../agent/input.js";
import type { Schema } from "../agent/schema.js";
import type { MaybePromise } from "../async.js";
import { VictorError } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { checkOptions } from "../options.js";

export interface AgentNodeOptions<S, Output, Update> {
  input(state: Readonly<S>): MaybePromise<AgentInput>;
  output?: Schema<Output>;
  update(result: AgentResult<Output> & { status: "done" }, state: Readonly<S>): Update;
}

/** An agent as a node. Its tokens, pauses and usage are the graph's. If it stops short, the node fails. */
export function agentNode<S, Update, Output = unknown, Context = unknown, Metadata = unknown>(
  agent: Agent<Context, Metadata>,
  options: AgentNodeOptions<S, Output, Update>,
): (state: Readonly<S>, ctx: RunContext<Context, Metadata>) => Promise<Update> {
  checkOptions("agentNode()", options, ["input", "output", "update"]);
  const { input, output, update } = options;
  return async (state, parent) => {
    const result = await agent.run(await input(state), { parent, output });
    if (result.status !== "done") {
      throw new VictorError("agent_stopped", `A node's agent stopped before it finished: ${result.reason}.`);
    }
    return update(result, state);
  };
}
