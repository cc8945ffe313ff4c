import type { PastEvent } from "../../src/core/agent/replay.js";
import type { RunEvent } from "../../src/core/journal/events.js";
import type { Json } from "../../src/core/json.js";
import { sumUsage } from "../../src/core/ports/model.js";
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

type Event = RunEvent | PastEvent;
type Of<Type> = Extract<Event, { type: Type }>;
type Ending = Pick<Of<"run_end">, "status" | "reason" | "error">;

function shown(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return visible(text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS)}…` : text);
}

/** Draws one thread from its events, of the past or as they come. */
export class Transcript {
  #usage = sumUsage([]);
  #firstTokenMs: number | undefined;
  /** The reply that is arriving. */
  #reply: { content?: PageMarkdown; thinking?: HTMLElement } = {};
  readonly #steps = new Map<string, HTMLElement>();
  #spans: Span[] = [];

  constructor(private readonly log: HTMLElement) {
    log.replaceChildren();
  }

  get figures(): string {
    const { inputTokens, outputTokens, cachedTokens, cost } = this.#usage;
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

  show(event: Event): void {
    const end = "at" in event ? event.at : Date.now();
    if (event.type === "usage") this.#usage = sumUsage([this.#usage, event.usage]);
    if ("parentRunId" in event && event.parentRunId) return;
    switch (event.type) {
      case "input":
        this.log.append(h("div.user", {}, event.text));
        break;
      case "thinking":
        this.#reply.thinking ??= this.log
          .appendChild(h("details.aside", {}, h("summary", {}, "Thinking")))
          .appendChild(h("div"));
        this.#reply.thinking.append(event.text);
        break;
      case "content":
        this.#write(event.text);
        break;
      case "retry":
        this.#reply.content?.element.remove();
        this.#reply.thinking?.parentElement?.remove();
        this.#reply = {};
        this.notice(`${event.message} Trying again.`);
        break;
      case "usage":
        this.#reply.content?.end();
        this.#reply = {};
        this.#firstTokenMs = event.firstTokenMs;
        this.#spans.push({ kind: "model", label: "model", end, ms: event.durationMs });
        break;
      case "tool_call":
        if (!this.#steps.has(event.id)) this.#steps.set(event.id, this.log.appendChild(stepOf(event)));
        break;
      case "tool_result":
        finishStep(this.#steps.get(event.id), event);
        this.#spans.push({ kind: "tool", label: event.name, end, ms: event.durationMs });
        break;
      case "run_end":
        this.#end(event);
        break;
      case "stream_end":
        this.#end(event.result as Ending);
        break;
      case "error":
        this.#end({ status: "failed", error: event });
    }
  }

  #write(text: string): void {
    this.#reply.content ??= new PageMarkdown(this.log.appendChild(h("div.reply")));
    this.#reply.content.write(text);
  }

  #end({ status, reason, error }: Ending): void {
    this.#reply.content?.end();
    this.#reply = {};
    if (status === "paused") return;
    if (error) this.notice(error.message, true);
    if (reason) this.notice(STOPS[reason] ?? `Stopped: ${reason}.`);
    if (this.#spans.length) this.log.append(timelineOf(this.#spans));
    this.#spans = [];
  }
}

function stepOf({ name, args }: Of<"tool_call">): HTMLElement {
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

function finishStep(
  step: HTMLElement | undefined,
  { output, isError, durationMs, pruned }: Of<"tool_result">,
): void {
  if (!step) return;
  step.className = isError ? "step failed" : "step";
  step.querySelector(".mark")?.replaceChildren(isError ? "✗" : "✓");
  step.firstElementChild?.append(
    ...(pruned ? [h("span.pruned", { title: pruned }, "pruned")] : []),
    h("span.time", {}, duration(durationMs)),
  );
  step.append(h("pre", { tabIndex: 0 }, shown(output)));
}
