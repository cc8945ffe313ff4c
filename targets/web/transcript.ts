// Draws a view's messages. What has not changed keeps its elements, and so its selection and what was opened.
import type { Json } from "../../src/core/json.js";
import { isCall, type ViewCall, type ViewMessage } from "../../src/core/view/view.js";
import { button, copyButton, duration, h, visible } from "./dom.js";
import { PageMarkdown } from "./markdown.js";

const MAX_SHOWN_CHARS = 20_000;
const MARKS: Partial<Record<ViewCall["status"], string>> = {
  done: "✓",
  failed: "✗",
  declined: "✗",
  cancelled: "✗",
};

/** What a person can do with the thread's own messages. */
export interface Actions {
  edit(turn: number, text: string): Promise<unknown>;
  timeline?(turn: number): HTMLElement;
}

function shown(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return visible(text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS)}…` : text);
}

const textOf = ({ parts }: ViewMessage, type: "text" | "thinking" = "text") =>
  parts.map((part) => (part.type === type ? part.text : "")).join("");

interface Drawn {
  element: HTMLElement;
  /** Returns false if the message is another, which needs elements of its own. */
  update(message: ViewMessage): boolean;
}

export class Transcript {
  #drawn: (Drawn & { message: ViewMessage })[] = [];

  constructor(
    readonly element: HTMLElement,
    private readonly actions?: Actions,
  ) {
    element.replaceChildren();
  }

  draw(messages: readonly ViewMessage[]): void {
    for (const { element } of this.#drawn.splice(messages.length)) element.remove();
    let turn = 0;
    for (const [at, message] of messages.entries()) {
      turn = (!message.path ? message.turn : undefined) ?? turn;
      const old = this.#drawn[at];
      if (old && (old.message === message || (old.message.role === message.role && old.update(message)))) {
        old.message = message;
        continue;
      }
      const actions = message.path ? undefined : this.actions;
      const drawn = message.role === "user" ? drawInput(message, actions) : drawReply(message, turn, actions);
      if (old) old.element.replaceWith(drawn.element);
      else this.element.append(drawn.element);
      this.#drawn[at] = { ...drawn, message };
    }
  }
}

function drawInput(message: ViewMessage, actions: Actions | undefined): Drawn {
  const [text, { turn, isScheduled }] = [textOf(message), message];
  const files = message.parts.flatMap((part) =>
    "mediaType" in part ? h("span.file", {}, part.name ?? part.mediaType) : [],
  );
  const content = [
    h("div.user", { dir: "auto" }, ...files, text),
    actions &&
      h(
        "div.actions",
        {},
        isScheduled && "Scheduled",
        copyButton(() => text),
        turn !== undefined && button("Edit", edit),
      ),
  ];
  const element = h("div.input", {}, ...content);

  function edit(): void {
    const field = h("textarea", { value: text, dir: "auto", ariaLabel: "New text" });
    const cancel = () => {
      element.replaceChildren(...content.filter((node) => !!node));
      element.querySelector<HTMLElement>("button:last-child")?.focus();
    };
    const form = h(
      "form.editing",
      {},
      field,
      h("div", {}, button("Cancel", cancel), h("button.primary", {}, "Send again")),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      const edited = field.value;
      cancel();
      // If it is refused, what was typed comes back.
      actions?.edit(turn as number, edited).catch(() => element.replaceChildren(form));
    };
    field.onkeydown = (event) => {
      if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.key === "Enter") form.requestSubmit();
      else cancel();
    };
    element.replaceChildren(form);
    field.focus();
  }
  const same = JSON.stringify([message.parts, turn]);
  return { element, update: (next) => JSON.stringify([next.parts, next.turn]) === same };
}

function drawReply(first: ViewMessage, turn: number, actions: Actions | undefined): Drawn {
  const thought = h("div", { dir: "auto" });
  const thinking = h("details.aside", { hidden: true }, h("summary", {}, "Thinking"), thought);
  const markdown = new PageMarkdown(h("div.reply"));
  const [calls, end] = [h("div.calls"), h("div.actions")];
  const element = h("div.answer", {}, thinking, markdown.element, calls, end);
  const steps: Step[] = [];
  const drawn = { text: "", thinking: "", isWhole: false, isStopped: false };

  function update(message: ViewMessage): boolean {
    const [text, thoughts, own] = [
      textOf(message),
      textOf(message, "thinking"),
      message.parts.filter(isCall),
    ];
    const { isStreaming, isStopped = false } = message;
    const fits = drawn.isWhole
      ? !isStreaming && text === drawn.text && isStopped === drawn.isStopped && own.length === steps.length
      : text.startsWith(drawn.text);
    if (
      !fits ||
      !thoughts.startsWith(drawn.thinking) ||
      steps.some((step, at) => step.path !== own[at]?.path)
    )
      return false;

    if (thoughts !== drawn.thinking) thought.append(thoughts.slice(drawn.thinking.length));
    thinking.hidden = !thoughts;
    if (text !== drawn.text) markdown.write(text.slice(drawn.text.length));
    if (!isStreaming && !drawn.isWhole) {
      markdown.end();
      if (isStopped) end.append("Cut short");
      if (actions && !own.length)
        end.append(
          copyButton(() => text),
          actions.timeline?.(turn) ?? "",
        );
    }
    Object.assign(drawn, { text, thinking: thoughts, isWhole: !isStreaming, isStopped });
    for (const [at, call] of own.entries()) {
      steps[at] ??= new Step(call.path, calls);
      steps[at].draw(call);
    }
    return true;
  }
  update(first);
  return { element, update };
}

/** A tool call, with the conversation of any subagent inside it. */
class Step {
  readonly #summary = h("summary");
  readonly #args = h("pre.faint", { tabIndex: 0 });
  readonly #inner = new Transcript(h("div.inner"));
  readonly #output = h("pre", { tabIndex: 0 });
  readonly #element = h("details", {}, this.#summary, this.#args, this.#inner.element, this.#output);
  #call: ViewCall | undefined;

  constructor(
    readonly path: string,
    parent: HTMLElement,
  ) {
    parent.append(this.#element);
  }

  draw(call: ViewCall): void {
    const [old, { name, args, status, output, durationMs, pruned }] = [this.#call, call];
    this.#call = call;
    if (old === call) return;
    this.#inner.draw(call.messages);
    if (old?.status === status && old.args === args) return;
    const subject = Object.values(args ?? {}).find((value) => typeof value === "string") ?? "";
    this.#element.className = `step ${status === "done" ? "" : MARKS[status] ? "failed" : "open"}`;
    const parts = [
      h("span.mark", { role: "img", ariaLabel: status }, MARKS[status] ?? "●"),
      h("strong", {}, name),
      h("code.subject", {}, visible(subject.slice(0, 200))),
      ...(pruned ? [h("span.pruned", { title: pruned }, "pruned")] : []),
      ...(durationMs === undefined ? [] : [h("span.time", {}, duration(durationMs))]),
    ];
    this.#summary.replaceChildren(...parts);
    this.#args.textContent = shown(args);
    Object.assign(this.#output, { hidden: output === undefined, textContent: shown(output ?? null) });
  }
}
