import { getOrCreate } from "../../src/core/get-or-create.js";
import type { Json } from "../../src/core/json.js";
import { type ThreadEvent, ThreadFollower } from "../../src/core/view/fold.js";
import type { ViewCall, ViewChange, ViewMessage } from "../../src/core/view/view.js";
import { duration, h, visible } from "./dom.js";
import { PageMarkdown } from "./markdown.js";
import { type Span, timelineOf } from "./timeline.js";

const MAX_SHOWN_CHARS = 20_000;
const STOPS: Record<string, string> = {
  aborted: "Stopped.",
  budget: "The budget is used up.",
  denied: "A policy stopped this turn.",
  length: "The reply reached the model's limit.",
  loop: "The model kept repeating itself.",
  max_steps: "The turn used all its steps.",
};

function shown(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return visible(text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS)}…` : text);
}

/** The elements of a reply. */
interface Drawn {
  text?: PageMarkdown;
  thinking?: HTMLElement;
}

/** Draws the view of one thread, as its events change that. */
export class Transcript {
  readonly #follower = new ThreadFollower();
  readonly #replies = new WeakMap<ViewMessage, Drawn>();
  readonly #steps = new WeakMap<ViewCall, HTMLElement>();
  /** A message that was sent, until the thread has it. */
  #sending: HTMLElement | undefined;
  #firstTokenMs: number | undefined;
  #spans: Span[] = [];

  constructor(private readonly log: HTMLElement) {
    log.replaceChildren();
  }

  get figures(): string {
    const { inputTokens, outputTokens, cachedTokens, cost } = this.#follower.view.usage;
    const figures = [
      inputTokens + outputTokens > 0 &&
        `${inputTokens.toLocaleString()} in, ${outputTokens.toLocaleString()} out`,
      cachedTokens !== undefined && `${Math.round((100 * cachedTokens) / (inputTokens || 1))}% cached`,
      this.#firstTokenMs !== undefined && `first token ${duration(this.#firstTokenMs)}`,
      cost !== undefined && `$${cost.toFixed(4)}`,
    ];
    return figures.filter(Boolean).join(" · ");
  }

  notice(text: string, isFailure = false): void {
    this.log.append(h(isFailure ? "div.notice.failed" : "div.notice", {}, text));
  }

  showSending(text: string): void {
    this.#sending = this.log.appendChild(h("div.user", {}, text));
  }

  show(event: ThreadEvent): void {
    for (const change of this.#follower.push(event)) this.#draw(change);
    if (event.path) return;
    const end = "at" in event ? event.at : Date.now();
    if (event.type === "retry") this.notice(`${event.message} Trying again.`);
    if (event.type === "usage") {
      this.#firstTokenMs = event.firstTokenMs;
      this.#spans.push({ kind: "model", label: "model", end, ms: event.durationMs });
    }
    if (event.type === "tool_result")
      this.#spans.push({ kind: "tool", label: event.name, end, ms: event.durationMs });
    if (event.type === "run_end" || event.type === "stream_end" || event.type === "error") this.#end();
  }

  #draw(change: ViewChange): void {
    const { message, within } = change;
    // A subagent's conversation is inside the step that ran it.
    const outer = within.at(-1);
    const parent = (outer && this.#steps.get(outer)) ?? this.log;
    const reply = getOrCreate(this.#replies, message, (): Drawn => ({}));
    switch (change.type) {
      case "input":
        this.#sending?.remove();
        this.#sending = undefined;
        parent.append(h("div.user", {}, ...message.parts.map((part) => ("text" in part ? part.text : ""))));
        break;
      case "thinking":
        reply.thinking ??= parent
          .appendChild(h("details.aside", {}, h("summary", {}, "Thinking")))
          .appendChild(h("div"));
        reply.thinking.append(change.text);
        break;
      case "text":
        reply.text ??= new PageMarkdown(parent.appendChild(h("div.reply")));
        reply.text.write(change.text);
        break;
      case "reply_end":
        reply.text?.end();
        break;
      case "withdrawn":
        reply.text?.end();
        // Whoever stops a reply still wants to read what it had said.
        if (change.cause === "unfinished") break;
        reply.text?.element.remove();
        reply.thinking?.parentElement?.remove();
        this.#replies.delete(message);
        break;
      case "call": {
        const [drawn, step] = [this.#steps.get(change.call), stepOf(change.call)];
        if (drawn) drawn.replaceWith(step);
        else parent.append(step);
        this.#steps.set(change.call, step);
        break;
      }
      case "call_end":
        finishStep(this.#steps.get(change.call) as HTMLElement, change.call);
    }
  }

  #end(): void {
    const { status, reason, error } = this.#follower.view;
    this.#sending = undefined;
    if (error) this.notice(error.message, true);
    if (status === "paused") return;
    if (reason && !error) this.notice(STOPS[reason] ?? `Stopped: ${reason}.`);
    if (this.#spans.length) this.log.append(timelineOf(this.#spans));
    this.#spans = [];
  }
}

function stepOf({ name, args }: ViewCall): HTMLElement {
  const subject = Object.values(args ?? {}).find((value) => typeof value === "string") ?? "";
  const summary = h(
    "summary",
    {},
    h("span.mark", {}, "●"),
    h("strong", {}, name),
    h("code.subject", {}, visible(subject.slice(0, 200))),
  );
  return h("details.step.open", {}, summary, h("pre.faint", {}, shown(args)));
}

function finishStep(step: HTMLElement, { output = null, status, durationMs = 0, pruned }: ViewCall): void {
  const isError = status !== "done";
  step.className = isError ? "step failed" : "step";
  step.querySelector(".mark")?.replaceChildren(isError ? "✗" : "✓");
  step.firstElementChild?.append(
    ...(pruned ? [h("span.pruned", { title: pruned }, "pruned")] : []),
    h("span.time", {}, duration(durationMs)),
  );
  step.append(h("pre", { tabIndex: 0 }, shown(output)));
}
