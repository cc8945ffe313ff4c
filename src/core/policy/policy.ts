import type { Middleware } from "../agent/middleware.js";
import { ownerOf } from "../agent/owner.js";
import { invalidArgument } from "../errors.js";
import { scopeOf } from "../journal/context.js";
import type { Draft } from "../journal/entry.js";
import { checkOptions, checkSpelling } from "../options.js";
import { NO_MODEL } from "../ports/model.js";
import type { AskHandler, PolicyConfig } from "./decisions.js";
import { admit, release } from "./request.js";
import { guardReply } from "./response.js";
import type { Rule } from "./rule.js";
import { guardCall } from "./tool-call.js";

export interface PolicyOptions<Context = unknown, Metadata = unknown> {
  /** Names it in the audit trail. The default is made of its rules' names. */
  name?: string;
  /** Answers when a rule asks. Without it the run pauses. */
  onAsk?: AskHandler<Context, Metadata>;
}

const HOOKS = ["request", "toolCall", "toolResult", "response", "localOnly"] as const;

/**
 * Has rules judge each input, call, result and reply of an agent, and of every agent below it. It sees a
 * call last, wherever it stands in `use`, and stores each verdict.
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
  const localOnly = rules.some((rule) => rule.localOnly);
  const self: Middleware = {
    inherit: true,
    guard: {
      async admit(drafts, { signal, context, metadata }, { provider }) {
        const marked: Draft[] = localOnly ? [["local_only", {}], ...drafts] : drafts;
        return provider === NO_MODEL ? marked : admit(config, marked, { signal, context, metadata });
      },
      release,
    },
    tool: (call, turn, next) => guardCall(config, ownerOf(turn, self), call, turn, next),
    model(request, turn, next) {
      scopeOf(turn).keepLocal(localOnly); // for a turn that began under another policy
      return turn.model.provider === NO_MODEL ? next(request) : guardReply(config, request, turn, next);
    },
  };
  return self;
}
