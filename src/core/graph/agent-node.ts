import type { Agent, AgentResult } from "../agent/agent.js";
import type { AgentInput } from "../agent/input.js";
import type { Schema } from "../agent/schema.js";
import type { MaybePromise } from "../async.js";
import { VictorError } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { checkOptions } from "../options.js";
import { harmless } from "./definition.js";

/** How `agentNode()` connects an agent to a graph's state. */
export interface AgentNodeOptions<S, Output, Update> {
  /** Makes the agent's input from the state. */
  input(state: Readonly<S>): MaybePromise<AgentInput>;
  /** The schema that the agent's answer must match. */
  output?: Schema<Output>;
  /** Turns the agent's result into the keys of the state that change. */
  update(result: AgentResult<Output> & { status: "done" }, state: Readonly<S>): Update;
}

/**
 * Turns an agent into a node for `addNode`. The agent's events, pauses and usage become the graph's. If the
 * agent stops before it has an answer, the node fails.
 */
export function agentNode<S, Update, Output = unknown, Context = unknown, Metadata = unknown>(
  agent: Agent<Context, Metadata>,
  options: AgentNodeOptions<S, Output, Update>,
): (state: Readonly<S>, ctx: RunContext<Context, Metadata>) => Promise<Update> {
  checkOptions("agentNode()", options, ["input", "output", "update"]);
  const { input, output, update } = options;
  return harmless(async (state, parent) => {
    const result = await agent.run(await input(state), { parent, output });
    if (result.status !== "done") {
      throw new VictorError("agent_stopped", `A node's agent stopped before it finished: ${result.reason}.`);
    }
    return update(result, state);
  });
}
