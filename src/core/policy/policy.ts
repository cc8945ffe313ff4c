import type { Middleware } from "../agent/middleware.js";
import { invalidArgument } from "../errors.js";
import { checkOptions, checkSpelling } from "../options.js";
import type { AskHandler, PolicyConfig } from "./decisions.js";
import { judgeInput } from "./request.js";
import { guardReply } from "./response.js";
import type { Rule } from "./rule.js";
import { guardCall } from "./tool-call.js";

/** The options of `policy()`: its name, and who answers when a rule asks for approval. */
export interface PolicyOptions<Context = unknown, Metadata = unknown> {
  /** The policy's name in the audit trail. The default is made of its rules' names. */
  name?: string;
  /** Answers when a rule asks for approval. Without it, the run pauses until a person answers. */
  onAsk?: AskHandler<Context, Metadata>;
}

const HOOKS = ["request", "toolCall", "toolResult", "response", "localOnly"] as const;

/**
 * Middleware that has rules judge each input, tool call, result and reply of an agent and its subagents. A
 * rule can allow, deny, change, or ask a person, and each verdict is stored for `auditTrail()`. The policy
 * sees a call after other middleware has changed it, wherever it stands in `use`.
 *
 * @example
 * ```ts
 * import { Agent, askOnTools, limitCalls, policy } from "victor-edge";
 * import { ollama } from "victor-edge/providers";
 *
 * const rules = policy([askOnTools([{ effect: "write" }]), limitCalls({ total: 20 })]);
 * const agent = new Agent({ model: ollama("qwen3:4b"), use: [rules] });
 * ```
 */
export function policy<Context = unknown, Metadata = unknown>(
  rules: readonly Rule<Context, Metadata>[],
  options: PolicyOptions<Context, Metadata> = {},
): Middleware<Context, Metadata> {
  const isRule = (rule: Rule<Context, Metadata>) => rule?.name && HOOKS.some((hook) => rule[hook]);
  if (!Array.isArray(rules) || !rules.every(isRule))
    throw invalidArgument(`A policy takes a list of rules, each with a name and one of ${HOOKS.join(", ")}.`);
  for (const rule of rules) checkSpelling(`The rule "${rule.name}"`, Object.keys(rule), HOOKS);
  checkOptions("policy()", options, ["name", "onAsk"]);

  const { name = rules.map((rule) => rule.name).join("+"), onAsk } = options;
  const config = { name, rules, onAsk } as PolicyConfig;
  return {
    inherit: true,
    innermost: true,
    localOnly: rules.some((rule) => rule.localOnly),
    input: (parts, ctx) => judgeInput(config, parts, ctx),
    tool: (call, turn, next) => guardCall(config, call, turn, next),
    model: (request, turn, next) => guardReply(config, request, turn, next),
  };
}
