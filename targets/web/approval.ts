import type { ClientThread } from "../../src/core/client/thread.js";
import type { Interrupt } from "../../src/core/journal/turns.js";
import { answersTo, type Prompt, promptOf, type Reply } from "../../src/core/view/prompts.js";
import { focus, h, visible } from "./dom.js";

export const yesOrNo = (onReply: (reply: boolean) => void) =>
  [true, false].map((reply) =>
    h(
      "button",
      { type: "button", onclick: ({ detail }) => detail < 2 && onReply(reply) },
      reply ? "Yes" : "No",
    ),
  );

/** Shows all that a call would do, or asks a tool's question. */
export function cardOf(prompt: Prompt, onReply: (reply: Reply) => void, ...more: HTMLElement[]): HTMLElement {
  const { title, reason, details, isDiff, choices: offered = [] } = prompt;
  const text = [details, ...offered.map((choice, index) => `${index + 1}. ${choice}`)].join("\n");
  const styleOf = (line: string) =>
    !isDiff
      ? "plain"
      : /^(?:@@|(?:---|\+\+\+) [ab/])/.test(line)
        ? "faint"
        : ({ "+": "added", "-": "removed" }[line.charAt(0)] ?? "plain");
  const lines = visible(text)
    .trimEnd()
    .split("\n")
    .map((line) => h(`span.${styleOf(line)}`, {}, line));

  const isApproval = prompt.type === "approval";
  const placeholder = isApproval ? "Or say what to do instead" : "Your answer";
  const words = h("input", { placeholder, ariaLabel: placeholder });
  const submit = () =>
    isApproval ? onReply({ approved: false, reason: words.value || undefined }) : onReply(words.value);
  // A breakpoint is declined by a new message.
  const takesWords = prompt.interrupt.kind !== "breakpoint";
  // The second click of a double click lands on the next card, and must not allow that.
  const choices = h(
    "form.choices",
    { onsubmit: (event) => event.preventDefault() ?? submit() },
    isApproval &&
      h("button.primary", { type: "button", onclick: ({ detail }) => detail < 2 && onReply(true) }, "Allow"),
    ...(prompt.isGate ? yesOrNo(onReply) : []),
    ...more,
    takesWords && h("button", {}, isApproval ? "Decline" : "Answer"),
    takesWords && words,
  );
  return h(
    "section.approval",
    { tabIndex: -1, ariaLabel: title },
    h("h2", {}, title),
    !!reason && h("p.reason", {}, reason),
    h("pre", {}, ...lines),
    choices,
  );
}

type Answerable = Pick<ClientThread, "view"> & { answer(id: string, value: unknown): Promise<unknown> };

/** The cards for what a thread waits for. Each answer is sent at once, so a reload loses none. */
export class Approvals {
  readonly #own = h("div.calls");
  readonly #cards = new Map<string, HTMLElement>();
  readonly #answered = new Set<string>();

  constructor(
    parent: HTMLElement,
    private readonly thread: Answerable,
    private readonly input: HTMLTextAreaElement,
    /** More buttons for a card. */
    private readonly more: (prompt: Prompt) => HTMLElement[] = () => [],
  ) {
    parent.replaceChildren(this.#own);
  }

  draw(): void {
    const { status, interrupts } = this.thread.view;
    // The run for one answer pauses again on the others, so their cards stay meanwhile.
    if (status === "running" && this.#answered.size) return;
    for (const id of this.#cards.keys()) if (!interrupts.some((own) => own.id === id)) this.#remove(id);
    const added = interrupts
      .filter(({ id }) => !this.#cards.has(id) && !this.#answered.has(id))
      .map((own) => this.#add(own));
    // The card and not its button, so that a key that was meant for the message allows nothing.
    const isTyping =
      document.activeElement?.matches("input, textarea") &&
      (document.activeElement as HTMLInputElement).value;
    if (!isTyping) focus(added[0]);
  }

  #add(interrupt: Interrupt): HTMLElement {
    const [{ id }, prompt] = [interrupt, promptOf(interrupt)];
    const onReply = async (reply: Reply) => {
      this.#answered.add(id);
      this.#remove(id);
      // If the answer is refused or not taken, the view says why, and the card comes back.
      await this.thread.answer(id, answersTo([prompt], { [id]: reply })[id]).catch(() => {});
      this.#answered.delete(id);
      if (this.#own.isConnected) this.draw();
    };
    const card = cardOf(prompt, onReply, ...this.more(prompt));
    this.#cards.set(id, this.#own.appendChild(card));
    return card;
  }

  #remove(id: string): void {
    const card = this.#cards.get(id);
    const hadFocus = card?.contains(document.activeElement);
    card?.remove();
    this.#cards.delete(id);
    if (hadFocus) focus([...this.#cards.values()][0] ?? this.input);
  }
}
