import type { TurnContext } from "../agent/middleware.js";
import { review } from "../agent/review.js";
import { digestOf } from "../digest.js";
import { textOf } from "../ports/message.js";
import { type Model, type ModelReply, type ModelRequest, wrapModel } from "../ports/model.js";
import { judgementOf, type PolicyConfig, verdictOf, withHandlerAnswer } from "./decisions.js";
import { judgeParts } from "./parts.js";
import { Screen } from "./screen.js";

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

  // All policies share the screen of the outermost, which is the last to judge.
  const outer = screens.get(turn.model);
  const screen = outer ?? new Screen();
  screen.add(rules);
  const model = outer
    ? turn.model
    : wrapModel(turn.model, (sent, call) => turn.model.generate(sent, screen.before(call)));
  screens.set(model, screen);

  // Middleware further out may ask several times for one step.
  const about = await digestOf([request.messages.length, request.messages.at(-1), request.output]);
  const { passed, value } = await review(
    turn,
    { policy: config.name, stage: "response", about },
    async () => {
      const whole = await next(request, model);
      const { subject: parts, findings } = await judgeParts(rules, "response", whole.parts, turn);
      const preview = textOf(parts);
      const verdict = await withHandlerAnswer(config, verdictOf(config, "response", findings), turn, () => ({
        preview,
      }));
      return { value: { ...whole, parts }, preview, ...judgementOf(verdict) };
    },
  );

  // A reply that is withheld was paid for, so its usage stays.
  const reply = { ...(value as ModelReply), ...(!passed && ({ parts: [], finish: "denied" } as const)) };
  if (!outer) screen.finish(reply);
  return reply;
}
