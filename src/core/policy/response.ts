import type { TurnContext } from "../agent/middleware.js";
import { digestOf } from "../digest.js";
import { scopeOf } from "../journal/context.js";
import type { Scope } from "../journal/scope.js";
import type { Json } from "../json.js";
import { textOf } from "../ports/message.js";
import type { Model, ModelReply, ModelRequest } from "../ports/model.js";
import { wrapModel } from "../routing/wrap-model.js";
import {
  earlier,
  isApproved,
  type PolicyConfig,
  record,
  type StoredVerdict,
  verdictOf,
  withHandlerAnswer,
} from "./decisions.js";
import { judgeParts } from "./parts.js";
import { ALLOW, ASK } from "./rule.js";
import { Screen } from "./screen.js";
import { outcomeOf } from "./verdict.js";

const screens = /* @__PURE__ */ new WeakMap<Model, Screen>();

/** Judges a reply before it is stored. Of its stream, only what every rule lets through is shown before that. */
export async function guardReply(
  config: PolicyConfig,
  request: ModelRequest,
  turn: TurnContext,
  next: (request: ModelRequest, model?: Model) => Promise<ModelReply>,
): Promise<ModelReply> {
  const rules = config.rules.filter((rule) => rule.response);
  if (!rules.length) return next(request);

  const scope = scopeOf(turn);
  // Middleware further out may ask several times for one step.
  const about = await digestOf([request.messages.length, request.messages.at(-1), request.output]);
  const waiting = earlier(scope, config, "response", about);
  if (waiting?.held) return disclose(scope, waiting, waiting.held as unknown as ModelReply);

  // All policies share the screen of the outermost, which is the last to judge.
  const outer = screens.get(turn.model);
  const screen = outer ?? new Screen();
  screen.add(rules);
  const model = outer
    ? turn.model
    : wrapModel(turn.model, (sent, call) => turn.model.generate(sent, screen.before(call)));
  screens.set(model, screen);
  const whole = await next(request, model);
  const { subject: parts, findings } = await judgeParts(rules, "response", whole.parts, turn);
  const found = await withHandlerAnswer(config, verdictOf(config, "response", findings), turn, () => ({
    preview: textOf(parts),
  }));
  const held = outcomeOf(found) === ASK ? ({ ...whole, parts } as unknown as Json) : undefined;
  const verdict = { ...found, about, held };
  record(scope, verdict);

  const reply = disclose(scope, verdict, { ...whole, parts });
  if (!outer) screen.finish(reply);
  return reply;
}

/** A reply that is withheld was paid for, so its usage stays. */
function disclose(scope: Scope, verdict: StoredVerdict, reply: ModelReply): ModelReply {
  const decision = outcomeOf(verdict);
  const passes = decision === ALLOW || (decision === ASK && isApproved(scope, verdict, textOf(reply.parts)));
  return passes ? reply : { ...reply, parts: [], finish: "denied" };
}
