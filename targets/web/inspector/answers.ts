// The cards with which a person answers what a thread waits for.
import type { ClientThread } from "../../../src/core/client/thread.js";
import { type Interrupt, placeOf } from "../../../src/core/journal/turns.js";
import type { Json } from "../../../src/core/json.js";
import { answersTo, promptOf, type Reply } from "../../../src/core/view/prompts.js";
import { parseExactly } from "../../../src/core/written-json.js";
import { cardOf, yesOrNo } from "../approval.js";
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
  const send = (answer: () => unknown) =>
    attempt(async () => {
      showProblem(undefined);
      const value = answer();
      card.inert = true;
      await thread.answer(id, value).finally(() => Object.assign(card, { inert: false }));
      await onEnd?.();
    });
  const reply = (given: Reply) => send(() => answersTo([prompt], { [id]: given })[id]);
  function typedJson(): unknown {
    const value = parseExactly(card.querySelector("input")?.value ?? "");
    if (value === undefined) throw new Error('That is no JSON, such as 42, "text" or { "size": 2 }.');
    return value;
  }

  const output = interrupt.kind === "approval" ? recorded[placeOf(id)] : undefined;
  const others =
    prompt.type === "question"
      ? [
          ...(prompt.isGate || prompt.choices ? [] : yesOrNo(reply)),
          button("Answer as JSON", () => send(typedJson)),
        ]
      : interrupt.kind === "approval" && interrupt.value.isNode
        ? [button("Skip the node", () => reply({ approved: true, output: {} }))]
        : output === undefined
          ? []
          : [button("Use the original's result", () => reply({ approved: true, output }))];
  const card = cardOf(prompt, reply, ...others);
  // In a fork, the real effect is not the obvious choice.
  if (interrupt.kind === "approval" && interrupt.value.isTrial)
    card.querySelector(".primary")?.classList.remove("primary");
  if (output !== undefined)
    card.append(h("details", {}, h("summary", {}, "The original's result"), block(output)));
  return card;
}
