import * as v from "valibot";
import type { Middleware, TurnContext } from "../../agent/middleware.js";
import { checkOptions } from "../../options.js";
import { textOf } from "../../ports/message.js";
import type { Model } from "../../ports/model.js";
import { ask } from "../ask.js";

const PERCEIVED = v.object({
  intent: v.picklist(["question", "change", "unclear"]),
  requirements: v.pipe(v.array(v.string()), v.maxLength(8)),
});

export type Perceived = v.InferOutput<typeof PERCEIVED>;

const keyOf = ({ path }: TurnContext) => `victor.perceived:${path}`;

export const taskOf = ({ messages, inputAt }: TurnContext) => textOf(messages[inputAt]?.parts ?? []);

/** What `perception` made of this turn's input, if it is in `use`. */
export const perceivedIn = (turn: TurnContext) => turn.state("workflow").get<Perceived>(keyOf(turn));

/** Asks the model what this turn's input wants, unless that has been done. */
export async function perceive(turn: TurnContext, model = turn.model): Promise<Perceived> {
  const known = await perceivedIn(turn);
  if (known) return known;
  const prompt = `A user wrote: ${JSON.stringify(taskOf(turn))}\n\nIs that a question, a request for a change, or unclear? List the requirements that it states, and add none.`;
  const perceived = await ask(model, prompt, PERCEIVED, { parent: turn });
  await turn.state("workflow").set(keyOf(turn), perceived);
  turn.emit({ perceived });
  return perceived;
}

/**
 * Middleware that first has a model say whether an input is a question or a request, and list what it
 * requires. The agent is shown the list, and the checks of `completion()` get it.
 */
export function perception(options: { model?: Model } = {}): Middleware {
  checkOptions("perception()", options, ["model"]);
  const { model } = options;
  return {
    async perceive(turn) {
      const perceived = await perceive(turn, model);
      if (perceived.intent === "unclear")
        return "[If you cannot tell what is wanted, ask before you change anything.]";
      return perceived.requirements.length > 1
        ? `[Meet each of these:\n${perceived.requirements.map((line) => `- ${line}`).join("\n")}]`
        : undefined;
    },
  };
}
