import type { Middleware } from "../../core/agent/middleware.js";
import { readJson } from "../../core/agent/schema.js";
import type { JsonObject } from "../../core/json.js";
import { callsOf, textOf } from "../../core/ports/message.js";
import { intentOf } from "./intent.js";
import { secondTry } from "./second-try.js";
import { argumentsOf, isIdle, type PastCall, turnSoFar, WRITING, wrote } from "./turn-so-far.js";

/** The field's name is all that the model sees of this, and a plain `answer` gets one word. */
const SENTENCE = "answer in a full sentence";
const ANSWER = { type: "object", properties: { [SENTENCE]: { type: "string" } }, required: [SENTENCE] };

/** Takes an answer in place of calls that can bring nothing new, that undo the turn's own change, or that would change files when the user only asked. */
export function answerInstead(): Middleware {
  return secondTry((reply, turn) => {
    const { request, steps } = turnSoFar(turn);
    const [calls, past, intent] = [callsOf(reply.parts), steps.flat(), intentOf(request)];
    const isUnwanted = intent === "answer" && calls.some(({ name }) => WRITING.includes(name));
    if (
      !isUnwanted &&
      !(
        calls.length &&
        calls.every((call) => isIdle(call, past, turn) || undoes(argumentsOf(call, turn.tools), past))
      )
    )
      return undefined;

    if (intent === "change") {
      // What the tools reported is all that is known to be true.
      const text = past
        .filter(wrote)
        .map(({ result }) => result.text)
        .join(" ");
      return async () => ({ parts: text ? [{ type: "text", text }] : [] });
    }
    return async (sent, call) => {
      const { parts, usage } = await turn.model.generate({ ...sent, output: ANSWER }, call);
      const text = (readJson(textOf(parts), ANSWER).value as JsonObject | undefined)?.[SENTENCE];
      return { parts: typeof text === "string" && text.trim() ? [{ type: "text", text }] : [], usage };
    };
  });
}

/** Whether an edit replaces just what this turn wrote, with no command run since that could have shown it wrong. */
function undoes({ path, old_text }: JsonObject, past: readonly PastCall[]): boolean {
  const since = past.slice(past.findLastIndex(({ name }) => name === "shell") + 1).filter(wrote);
  return since.some(
    ({ args }) => args.path === path && `${args.new_text ?? args.content}`.trim() === `${old_text}`.trim(),
  );
}
