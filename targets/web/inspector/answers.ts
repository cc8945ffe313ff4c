// The cards with which a person answers what a thread waits for.
import type { ClientThread } from "../../../src/core/client/thread.js";
import { type Interrupt, placeOf } from "../../../src/core/journal/turns.js";
import type { Json } from "../../../src/core/json.js";
import { answersTo, promptOf, type Reply } from "../../../src/core/view/prompts.js";
import { cardOf } from "../approval.js";
import { button, h } from "../dom.js";
import { block } from "./parts.js";
import { attempt, showProblem } from "./screen.js";

/** `recorded` has, for a fork, what the same calls gave in the original. `onEnd` follows the run that an answer began. */
export function answerCard(
  thread: ClientThread,
  interrupt: Interrupt,
  { recorded = {}, onEnd }: { recorded?: Record<string, Json>; onEnd?(): unknown } = {},
): HTMLElement {
  const [{ id }, prompt] = [interrupt, promptOf(interrupt)];
  const send = (reply: Reply) =>
    attempt(async () => {
      showProblem(undefined);
      card.inert = true;
      await thread
        .answer(id, answersTo([prompt], { [id]: reply })[id])
        .finally(() => Object.assign(card, { inert: false }));
      await onEnd?.();
    });
  const output = interrupt.kind === "approval" ? recorded[placeOf(id)] : undefined;
  const reuse =
    output === undefined ? [] : [button("Use the original's result", () => send({ approved: true, output }))];
  const card = cardOf(prompt, send, ...reuse);
  if (reuse.length) card.append(h("details", {}, h("summary", {}, "The original's result"), block(output)));
  return card;
}
