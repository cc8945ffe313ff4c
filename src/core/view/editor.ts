import type { ViewCall, ViewMessage } from "./view.js";
import { isCall, isWithin, type ThreadView } from "./view.js";

/** The list that holds an agent's messages. */
export interface Place {
  messages: ViewMessage[];
  /** Where that agent's latest message is in it, or -1. */
  last: number;
  within: ViewCall[];
}

const OPEN: readonly ViewCall["status"][] = ["pending", "waiting", "running"];

export const isOpen = (call: ViewCall) => OPEN.includes(call.status);

/** Finds the parts of a view that are to change. Each is copied the first time, so the view that was given stays as it was. */
export class ViewEditor {
  readonly view: ThreadView;
  readonly #copies = new WeakSet<object>();

  constructor(view: ThreadView) {
    this.view = { ...view };
  }

  /** `holder[key]`, as an object that may be changed. */
  own<Holder, Key extends keyof Holder>(holder: Holder, key: Key): Holder[Key] {
    const value = holder[key] as object;
    if (!this.#copies.has(value)) {
      holder[key] = (Array.isArray(value) ? [...value] : { ...value }) as Holder[Key];
      this.#copies.add(holder[key] as object);
    }
    return holder[key];
  }

  messageAt(messages: ViewMessage[], index: number): ViewMessage {
    const message = this.own(messages, index) as ViewMessage;
    this.own(message, "parts");
    return message;
  }

  /** The first of a message's calls that fits. */
  callIn(message: ViewMessage, fits: (call: ViewCall) => boolean): ViewCall | undefined {
    const index = message.parts.findIndex((part) => isCall(part) && fits(part));
    return index < 0 ? undefined : (this.own(message.parts, index) as ViewCall);
  }

  /**
   * Where the messages of the agent at `path` belong. An agent that runs inside another, and not in one of its
   * calls, has no place: it does the work of middleware, such as writing a summary.
   */
  placeOf(path: string): Place | undefined {
    const within: ViewCall[] = [];
    for (let messages = this.own(this.view, "messages"); ; ) {
      const last = messages.findLastIndex((message) => isWithin(path, message.path));
      if (last < 0 || messages[last]?.path === path) return { messages, last, within };
      const call = this.callIn(this.messageAt(messages, last), (own) => isWithin(path, own.path));
      if (!call) return undefined;
      within.push(call);
      messages = this.own(call, "messages");
    }
  }

  /** Visits each message of the latest turn that is still arriving or has an open call, those of subagents too. */
  eachUnfinished(
    visit: (message: ViewMessage, place: Place) => void,
    messages = this.own(this.view, "messages"),
    within: ViewCall[] = [],
  ): void {
    for (let last = messages.length - 1; last >= 0; last--) {
      const { role, path, parts, isStreaming } = messages[last] as ViewMessage;
      if (role === "user" && !path) return;
      if (!isStreaming && !parts.some((part) => isCall(part) && isOpen(part))) continue;
      const message = this.messageAt(messages, last);
      for (const [index, part] of message.parts.entries()) {
        if (!isCall(part) || !isOpen(part)) continue;
        const call = this.own(message.parts, index) as ViewCall;
        this.eachUnfinished(visit, this.own(call, "messages"), [...within, call]);
      }
      visit(message, { messages, last, within });
    }
  }
}
