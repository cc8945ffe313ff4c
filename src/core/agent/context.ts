import { dataOf } from "../journal/entry.js";
import { latestTurnOf } from "../journal/turns.js";
import type { Message } from "../ports/message.js";
import type { Model, ModelRequest } from "../ports/model.js";
import { nameOf } from "./attempt.js";
import type { Setup } from "./session.js";
import type { Turn } from "./turn.js";

/** What an `agent.reply` says of its request. */
export interface RequestNews {
  /** How it began, if that has changed. */
  sent?: Setup;
  /** Why it did not extend the request before. */
  resetBy?: string;
  /** Set if middleware sent other messages than those that are stored. */
  isAltered?: boolean;
}

/** Assembles each request from what is stored, and notices when one does not extend the one before. */
export class Prompt {
  readonly #turn: Turn;
  #start: Setup | undefined;
  /** Only this run's. Stored messages cannot differ from those that an earlier run sent. */
  #messages: readonly Message[] = [];
  /** What has reset the prefix since the latest reply. */
  #resetBy: string | undefined;
  #isAltered = false;

  constructor(turn: Turn) {
    this.#turn = turn;
    this.#start = turn.session.sent;
  }

  /** Stores the system prompt and tools, unless the thread has just these. */
  async setUp(): Promise<void> {
    const turn = this.#turn;
    const { toolbox, model } = turn.settings;
    const stored = turn.session.setup;
    const setup = { system: await this.#system(stored), tools: toolbox.specs, model: nameOf(model) };
    if (!stored || changeFrom(stored, setup)) turn.record("agent.setup", setup);
  }

  /** A turn that has had a reply keeps its prompt, so that a resume finds the cache as it left it. */
  async #system(stored: Setup | undefined): Promise<string | undefined> {
    const turn = this.#turn;
    const { system } = turn.settings;
    if (typeof system !== "function") return system;
    if (stored && dataOf(latestTurnOf(turn.scope), "agent.reply").length) return stored.system;
    return turn.hook("system", (ctx) => system(ctx, stored?.system));
  }

  request(): ModelRequest {
    const { session, settings } = this.#turn;
    const { system, tools = [] } = session.setup ?? {};
    // A schema would rule out calls, so with tools it is enforced only once an answer has missed it.
    const output = !tools.length || session.turn.corrections ? session.turn.output : undefined;
    return { system, tools, messages: [...session.prompt], output, ...settings.sampling };
  }

  /** Call with each request as it goes out, after middleware. */
  watch({ system, tools, messages, resetBy }: ModelRequest, model: Model): void {
    const start = { model: nameOf(model), system, tools };
    const cause =
      resetBy ??
      this.#turn.session.resetBy ??
      changeFrom(this.#start, start) ??
      (this.#messages.some((message, index) => differ(message, messages[index])) && "messages");
    this.#start = start;
    this.#messages = messages;
    if (!cause) return;
    this.#resetBy ??= cause;
    this.#turn.scope.emit({ type: "prefix_reset", cause });
  }

  /** Call with each request as middleware has left it. */
  compare({ messages }: ModelRequest): void {
    const stored = this.#turn.session.prompt;
    this.#isAltered =
      messages.length !== stored.length || messages.some((message, index) => differ(message, stored[index]));
  }

  /** What a reply is to store of its request, since the journal does not say it already. Call it once a reply. */
  news(): RequestNews {
    const { setup, sent = setup } = this.#turn.session;
    const news = {
      sent: this.#start && changeFrom(sent, this.#start) ? this.#start : undefined,
      resetBy: this.#resetBy,
      isAltered: this.#isAltered || undefined,
    };
    [this.#resetBy, this.#isAltered] = [undefined, false];
    return news;
  }
}

export function changeFrom(before: Setup | undefined, now: Setup): keyof Setup | undefined {
  return before && (["model", "system", "tools"] as const).find((part) => differ(before[part], now[part]));
}

function differ(a: unknown, b: unknown): boolean {
  return a !== b && JSON.stringify(a) !== JSON.stringify(b);
}
