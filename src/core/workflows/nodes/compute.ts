import type { InferOutput } from "valibot";
import { callTool } from "../../agent/call-tool.js";
import type { Middleware } from "../../agent/middleware.js";
import { effectsOf, type Tool } from "../../agent/tool.js";
import { messageOf, VictorError } from "../../errors.js";
import { settle } from "../../journal/scope.js";
import { getOwn, isPlainObject } from "../../json.js";
import { type Build, type Handler, type HandlerCall, type NodeBody, toolsNamed } from "../bindings.js";
import type { limits, NodeOf } from "../format.js";
import { mappedInputs, resolveInputs } from "../template.js";

type Compute = NodeOf<"compute">;
type Constraints = InferOutput<typeof limits>;

export function constraintsOf({ constraints = {} }: Compute): Constraints {
  if (constraints === "none") return { write_allowed: true, max_tool_calls: Infinity };
  if (!Array.isArray(constraints)) return constraints;
  return {
    write_allowed: true,
    ...Object.fromEntries(constraints.map((what) => [`${what}_allowed`, false])),
  };
}

/** The constraint that forbids a tool, if any. A command can do anything, so each stated ban covers it. */
function banOn(tool: Tool, constraints: Constraints): string | undefined {
  const { allowed_tools, blocked_tools, network_allowed, write_allowed, filesystem_allowed } = constraints;
  const does = (...effects: string[]) => effectsOf(tool).some((effect) => effects.includes(effect));
  const bans = {
    allowed_tools: allowed_tools?.includes(tool.name) === false,
    blocked_tools: blocked_tools?.includes(tool.name),
    network_allowed: network_allowed === false && does("network", "exec"),
    // A call to a service is what costs money.
    max_cost_tier: /free|low/i.test(constraints.max_cost_tier ?? "") && does("network") && !does("exec"),
    filesystem_allowed: filesystem_allowed === false && does("read", "write", "exec"),
    write_allowed:
      write_allowed === false ? does("write", "exec") : !write_allowed && does("write") && !does("exec"),
  };
  return Object.entries(bans).find(([, applies]) => applies)?.[0];
}

export function computeBody(node: Compute, build: Build): NodeBody {
  const constraints = constraintsOf(node);
  const { max_tool_calls = 100 } = constraints;
  const name = node.handler ?? node.id;
  const handler = getOwn(build.handlers ?? {}, name);
  if (typeof handler !== "function" && (handler || node.handler || !node.tools.length)) {
    build.missing(`the handler "${name}"`);
  }
  if ((node.execution_target ?? "in-process") !== "in-process") {
    build.missing(`execution_target "${node.execution_target}", which is not supported`);
  }
  const tools = toolsNamed(node.tools, [...(build.agent?.tools ?? []), ...(build.tools ?? [])], build);
  for (const tool of tools) {
    const ban = banOn(tool, constraints);
    if (ban) build.missing(`leave to use "${tool.name}", which the constraint ${ban} forbids`);
  }
  const use = (build.agent?.options.use ?? []) as readonly Middleware[];

  return async (state, ctx) => {
    let calls = 0;
    const call: HandlerCall = {
      state,
      settings: build.settings,
      inputs: {
        ...mappedInputs(node.input_mapping, state),
        ...(resolveInputs(node.inputs, state) as object),
      },
      async callTool(name, args = {}) {
        const refuse = (why: string) => new VictorError("tool_failed", `Node "${node.id}" ${why}.`);
        const tool = tools.find((tool) => tool.name === name);
        if (!tool) throw refuse(`does not list "${name}" in its tools`);
        if (++calls > max_tool_calls) throw refuse(`is past its max_tool_calls of ${max_tool_calls}`);
        return callTool(tool, args, use, { parent: ctx, key: `tool:${calls}` });
      },
    };
    const result = (await (handler ?? callEveryTool(node))(call, ctx)) ?? null;
    return { ...(handler && isPlainObject(result) && result), [node.output ?? node.id]: result };
  };
}

/** What a node with no handler does. One tool gives its output, and several give a map of theirs. */
function callEveryTool({ tools, parallel, fail_fast }: Compute): Handler {
  return async ({ inputs, callTool }) => {
    const run = (name: string) =>
      callTool(name, inputs).catch((error) => {
        if (fail_fast || error?.code !== "tool_failed") throw error;
        return { error: messageOf(error) };
      });
    const outputs: unknown[] = parallel ? await settle(tools.map(run)) : [];
    if (!parallel) for (const name of tools) outputs.push(await run(name));
    return tools.length > 1 ? Object.fromEntries(tools.map((name, at) => [name, outputs[at]])) : outputs[0];
  };
}
