import { Agent, type AgentOptions } from "../../agent/agent.js";
import type { Middleware } from "../../agent/middleware.js";
import { toolCallLimit } from "../../budget/tool-calls.js";
import { agentNode } from "../../graph/agent-node.js";
import { getOwn } from "../../json.js";
import { type Build, type NodeBody, toolsNamed } from "../bindings.js";
import type { WorkflowState } from "../expression/environment.js";
import { asText } from "../expression/values.js";
import type { NodeOf } from "../format.js";
import { fill, mappedInputs } from "../template.js";

export function agentBody(node: NodeOf<"agent">, build: Build): NodeBody {
  const { agents = {}, sandbox } = build;
  const { profile, role = "", sandbox_dir, allowed_tools, tool_budget, llm_config } = node;
  const base = profile ? getOwn(agents, profile) : (getOwn(agents, role) ?? build.agent);
  if (!base) build.missing(profile ? `the agent "${profile}"` : "an agent");
  if (llm_config?.stop_sequences !== undefined)
    build.missing("its stop_sequences removed. Put that in a model's providerOptions");
  if (sandbox_dir && !sandbox) build.missing(`a sandbox for "${sandbox_dir}"`);

  const own = (sandbox_dir ? sandbox?.(sandbox_dir) : undefined) ?? base?.tools ?? [];
  const available = sandbox_dir && sandbox ? own : [...own, ...(build.tools ?? [])];
  const names = node.tools ?? (allowed_tools ? available : own).map(({ name }) => name);
  const tools = toolsNamed(
    names.filter((name) => allowed_tools?.includes(name) ?? true),
    available,
    build,
  );
  if (!base) return () => undefined;

  const options = base.options as AgentOptions;
  // What binds every agent below the workflow's own, such as a policy, binds those of `agents` too.
  const binding = (build.agent?.options.use ?? []).filter(({ inherit }) => inherit && base !== build.agent);
  const agent = new Agent({
    ...options,
    model: getOwn(build.models ?? {}, llm_config?.model_hint ?? "") ?? options.model,
    tools,
    use: [...new Set([toolCallLimit(tool_budget), ...(options.use ?? []), ...(binding as Middleware[])])],
    maxSteps: options.maxSteps ?? Math.max(25, tool_budget + 5),
    temperature: llm_config?.temperature ?? options.temperature,
    topP: llm_config?.top_p ?? options.topP,
    maxOutputTokens: llm_config?.max_tokens ?? options.maxOutputTokens,
  });
  return agentNode(agent, {
    input: (state: WorkflowState) => promptOf(node, state),
    update: ({ text }) => ({ [node.output ?? node.id]: text }),
  });
}

/** The role is not in the system prompt, so that nodes with the same tools share a cached prefix. */
function promptOf(node: NodeOf<"agent">, state: WorkflowState): string {
  const { role, input_mapping, instructions } = node;
  const goal = instructions ? `${node.goal.trim()}\n\n${instructions}` : node.goal;
  const inputs = Object.entries(mappedInputs(input_mapping, state)).filter(
    ([, value]) => value !== undefined,
  );
  const unmentioned = inputs.filter(([name]) => !goal.includes(`{${name}}`));
  return [
    ...(role ? [`Your role: ${role}.`] : []),
    fill(goal, { ...state, ...Object.fromEntries(inputs) }).trim(),
    ...unmentioned.map(([name, value]) => `${name}:\n${asText(value)}`),
  ].join("\n\n");
}
