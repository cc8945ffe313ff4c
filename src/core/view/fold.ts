import type { PastEvent } from "../agent/replay.js";
import { invalidArgument } from "../errors.js";
import type { EventOrigin, ReplyCall, RunEvent } from "../journal/events.js";
import { placeOf } from "../journal/turns.js";
import { canonicalJson } from "../json.js";
import { sumUsage } from "../ports/model.js";
import { isOpen, type Place, ViewEditor } from "./editor.js";
import {
  emptyView,
  isCall,
  isWithin,
  type ThreadView,
  type ViewCall,
  type ViewChange,
  type ViewMessage,
  type ViewPart,
} from "./view.js";

/** An event of a live run, or of a thread's history. */
export type ThreadEvent = RunEvent | PastEvent;

const OF_MESSAGES = [
  "input",
  "content",
  "thinking",
  "retry",
  "reply",
  "reply_stopped",
  "tool_call",
  "tool_start",
  "tool_result",
];

type Of<Type> = Extract<ThreadEvent, { type: Type }>;
type Ending = Pick<ThreadView, "status" | "reason" | "error" | "waits"> &
  Partial<Pick<ThreadView, "interrupts">>;

/**
 * Builds what a user interface shows of a thread from its events. Give it the view so far, or `undefined`,
 * and one or more events, and it returns the new view. The old view is not changed, and unchanged parts keep
 * their identity. A live run and its stored history give equal views.
 */
export function reduceThread(
  view: ThreadView | undefined,
  events: ThreadEvent | readonly ThreadEvent[],
): ThreadView {
  const follower = new ThreadFollower(view);
  for (const event of [events].flat()) follower.push(event);
  return follower.view;
}

/**
 * Keeps a `ThreadView` up to date in place, and says what each event changed. Use it in place of
 * `reduceThread` for an interface that can only append, such as a terminal.
 */
export class ThreadFollower {
  readonly #editor: ViewEditor;
  /** The calls that a change has told of. */
  readonly #told = new WeakSet<ViewCall>();
  #changes: ViewChange[] = [];

  constructor(view: ThreadView = emptyView()) {
    this.#editor = new ViewEditor(view);
  }

  /** The view after the events so far. */
  get view(): ThreadView {
    return this.#editor.view;
  }

  /** Applies one event to the view, and returns what it changed. */
  push(event: ThreadEvent): ViewChange[] {
    if (typeof event?.type !== "string")
      throw invalidArgument("A view is made from events. Of a response from /history, pass its `events`.");
    this.#changes = [];
    const { view } = this;
    if (event.type === "run_end") this.#end(event);
    else if (event.type === "stream_end") this.#end(event.result as Ending);
    else if (event.type === "error") this.#fail(event);
    else {
      // A run can also begin while the view still shows one that crashed.
      if (view.status !== "running" || isFirst(event)) this.#begin();
      this.#apply(event);
    }
    return this.#changes;
  }

  #apply(event: ThreadEvent): void {
    const { view } = this;
    if (event.type === "usage") view.usage = sumUsage([view.usage, event.usage]);
    if (event.type === "answer") this.#answer(event);
    if (event.type === "rewind") this.#rewind(event);
    if (event.type === "history") this.#addPast(event);
    if (event.type === "input" && !event.path) this.#settle(() => "cancelled");

    const place = OF_MESSAGES.includes(event.type) && this.#editor.placeOf(event.path ?? "");
    if (!place) return;
    switch (event.type) {
      case "input":
        this.#addInput(place, event);
        break;
      case "content":
      case "thinking":
        this.#addText(place, event);
        break;
      case "retry":
        this.#withdraw(place, "retry");
        break;
      case "reply":
        this.#endReply(place, event);
        break;
      case "reply_stopped":
        this.#endReply(place, { ...event, calls: [] }).isStopped = true;
        break;
      case "tool_call":
      case "tool_start":
      case "tool_result":
        this.#advanceCall(place, event);
    }
  }

  #rewind({ turn }: Of<"rewind">): void {
    const { view } = this;
    const first = view.messages.findIndex((message) => !message.path && (message.turn ?? -1) >= turn);
    if (first >= 0) view.messages = view.messages.slice(0, first);
  }

  /** Whoever gave these messages has shown them, so they make no change. */
  #addPast({ events, ...origin }: Of<"history">): void {
    for (const event of events) this.#apply({ ...origin, ...event } as ThreadEvent);
    this.#changes = [];
  }

  /** Agents that run side by side each keep their messages together. */
  #add(
    place: Place,
    role: ViewMessage["role"],
    { path = "", node, member }: Partial<EventOrigin>,
  ): ViewMessage {
    place.last = place.last < 0 ? place.messages.length : place.last + 1;
    place.messages.splice(place.last, 0, {
      role,
      parts: [],
      path,
      ...(node && { node }),
      ...(member && { member }),
    });
    return this.#editor.messageAt(place.messages, place.last);
  }

  #streaming({ messages, last }: Place): ViewMessage | undefined {
    return messages[last]?.isStreaming && this.#editor.messageAt(messages, last);
  }

  /** The reply that is arriving. A new one takes the place of one that was stopped, since the model starts again. */
  #reply(place: Place, origin: Partial<EventOrigin>): ViewMessage {
    const stopped = place.messages[place.last];
    if (!stopped?.isStopped) return this.#streaming(place) ?? this.#add(place, "assistant", origin);
    const message = this.#editor.messageAt(place.messages, place.last);
    this.#changes.push({
      type: "withdrawn",
      cause: "unfinished",
      message: { ...message },
      within: place.within,
    });
    delete message.isStopped;
    return Object.assign(message, { parts: [] });
  }

  #addInput(place: Place, event: Of<"input">): void {
    const message = this.#add(place, "user", event);
    if (event.turn !== undefined) message.turn = event.turn;
    if (event.isScheduled) message.isScheduled = true;
    message.parts.push(...textParts({ text: event.text }), ...(event.attachments ?? []));
    this.#changes.push({ type: "input", message, within: place.within });
  }

  #addText(place: Place, event: Of<"content" | "thinking">): void {
    const type = event.type === "content" ? "text" : "thinking";
    const message = this.#reply(place, event);
    const texts = textsIn(message);
    texts[type] += event.text;
    Object.assign(message, { isStreaming: true, parts: textParts(texts) });
    this.#changes.push({ type, text: event.text, message, within: place.within });
  }

  #withdraw(place: Place, cause: "retry" | "unfinished"): void {
    const message = this.#streaming(place);
    if (!message) return;
    place.messages.splice(place.last, 1);
    this.#changes.push({ type: "withdrawn", cause, message, within: place.within });
  }

  /** Middleware may have changed the reply since it streamed, and what was stored counts. */
  #endReply(place: Place, event: Omit<Of<"reply">, "type">): ViewMessage {
    const message = this.#reply(place, event);
    const at = { message, within: place.within };
    let shown = textsIn(message);
    if (!event.text.trim().startsWith(shown.text.trim())) {
      this.#changes.push({ type: "withdrawn", cause: "replaced", ...at });
      shown = { text: "", thinking: "" };
    }
    for (const type of ["thinking", "text"] as const) {
      const text = event[type].startsWith(shown[type]) && event[type].slice(shown[type].length);
      if (text) this.#changes.push({ type, text, ...at });
    }
    message.parts = [...textParts(event), ...event.calls.map(pendingCall)];
    delete message.isStreaming;
    if (!message.parts.length) place.messages.splice(place.last, 1);
    this.#changes.push({ type: "reply_end", ...at });
    return message;
  }

  #advanceCall(place: Place, event: Of<"tool_call" | "tool_start" | "tool_result">): void {
    const { within } = place;
    const callIn = (message?: ViewMessage) =>
      message && this.#editor.callIn(message, ({ id }) => id === event.id);
    let message = place.last < 0 ? undefined : this.#editor.messageAt(place.messages, place.last);
    // A view that begins with a resume has not seen the reply.
    if (event.type === "tool_call" && !callIn(message)) {
      message ??= this.#add(place, "assistant", event);
      message.parts.push(pendingCall({ ...event, path: event.callPath }));
    }
    const call = callIn(message);
    if (!message || !call) return;

    if (event.type === "tool_call" && canonicalJson(event.args) !== canonicalJson(call.args)) {
      call.args = event.args;
      this.#told.delete(call);
    }
    if (!this.#told.has(call)) this.#changes.push({ type: "call", call, message, within });
    this.#told.add(call);

    if (event.type === "tool_start") {
      call.status = "running";
      this.#changes.push({ type: "call_start", call, message, within });
    } else if (event.type === "tool_result") {
      const { output, isError, durationMs, pruned, hint } = event;
      this.#settle(() => "cancelled", call);
      const status = call.status === "declined" ? "declined" : isError ? "failed" : "done";
      Object.assign(call, { status, output, durationMs, ...(pruned && { pruned }), ...(hint && { hint }) });
      this.#changes.push({ type: "call_end", call, message, within });
    }
  }

  #answer({ id, approved, args }: Of<"answer">): void {
    if (!id.includes("#approval")) return;
    const path = placeOf(id);
    const place = this.#editor.placeOf(path.slice(0, path.lastIndexOf("/")));
    const message = place && place.last >= 0 && this.#editor.messageAt(place.messages, place.last);
    const call = message && this.#editor.callIn(message, (own) => own.path === path);
    if (!call) return;
    if (approved === false) call.status = "declined";
    else if (args !== undefined) {
      call.args = args;
      this.#told.delete(call);
    }
  }

  /** Drops the replies that were left unfinished, and gives each open call a status. By default in the whole turn. */
  #settle(statusOf: (call: ViewCall) => ViewCall["status"], inside?: ViewCall): void {
    const visit = (message: ViewMessage, place: Place) => {
      for (const call of message.parts.filter(isCall)) if (isOpen(call)) call.status = statusOf(call);
      this.#withdraw(place, "unfinished");
    };
    this.#editor.eachUnfinished(visit, inside && this.#editor.own(inside, "messages"), inside && [inside]);
  }

  #begin(): void {
    this.#setEnding({ status: "running" });
    this.#settle(() => "pending");
  }

  /** A run that was refused, as on a busy or paused thread, has changed nothing. */
  #fail(event: Of<"error">): void {
    const { code, message } = event;
    if (!isFirst(event)) this.#end({ status: "failed", error: { code, message } });
    else this.view.error = { code, message };
  }

  #end(ending: Ending): void {
    this.#setEnding(ending);
    const awaited = [...this.view.interrupts, ...(ending.waits ?? [])];
    const waits = ({ path }: ViewCall) => awaited.some(({ id }) => isWithin(placeOf(id), path));
    this.#settle((call) => (ending.status === "done" ? "cancelled" : waits(call) ? "waiting" : "pending"));
  }

  #setEnding({ status, reason, error, waits, interrupts = [] }: Ending): void {
    const { view } = this;
    delete view.reason;
    delete view.error;
    delete view.waits;
    Object.assign(view, { status, interrupts }, reason && { reason }, error && { error }, waits && { waits });
  }
}

const isFirst = (event: ThreadEvent) => event.type === "run_start" || ("seq" in event && event.seq === 0);

function pendingCall({ id, name, args, path }: ReplyCall): ViewCall {
  return { type: "tool_call", id, name, args, path, status: "pending", messages: [] };
}

function textsIn({ parts }: ViewMessage): { text: string; thinking: string } {
  const texts = { text: "", thinking: "" };
  for (const part of parts) if ("text" in part) texts[part.type] = part.text;
  return texts;
}

function textParts(texts: { text: string; thinking?: string }): ViewPart[] {
  return (["thinking", "text"] as const).flatMap((type) => (texts[type] ? { type, text: texts[type] } : []));
}
