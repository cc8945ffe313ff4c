import type { EntryType, History } from "../journal/entry.js";
import type { Phase, Remarks } from "../journal/events.js";
import { type Ending, latestTurnOf } from "../journal/turns.js";
import type { Json, JsonObject } from "../json.js";
import {
  callsOf,
  type MediaPart,
  type Message,
  type TextPart,
  type ToolCallPart,
  type ToolResultPart,
  type UserPart,
} from "../ports/message.js";
import { type ModelReply, sumUsage, type ToolSpec, type Usage } from "../ports/model.js";
import type { Entry } from "../ports/store.js";
import type { PastData } from "./past.js";

/** The data of `agent.setup`: the start of every request until the next such entry. */
export interface Setup {
  system?: string;
  tools: readonly ToolSpec[];
  model: string;
}

/** The data of `agent.input`. */
export interface InputData {
  parts: readonly UserPart[];
  /** The JSON Schema that this turn's answer must match. */
  output?: JsonObject;
  /** Marks our own request to mend an answer that did not match. */
  correction?: boolean;
  /** What a policy holds back until a person approves it. `parts` is empty then, as it is after a denial. */
  held?: readonly UserPart[];
  /** Marks an input that `ctx.schedule` gave. */
  isScheduled?: true;
}

/** The data of `tool.result`. */
export interface ResultData extends Remarks {
  /** The call's place in its reply. */
  call: number;
  output: Json;
  /** What the model is shown, where that is not the output itself. */
  shown?: Json;
  isError?: boolean;
}

export interface Call extends ToolCallPart {
  readonly index: number;
  /** `started` with no result means that a crash or an abort cut it off. */
  progress: "new" | "started" | "paused";
  result?: ToolResultPart;
  /** The pictures and files of its result. */
  media?: MediaPart[];
}

/** One reply and what came of it. */
export interface Step {
  /** Counts the thread's replies from 1. */
  readonly number: number;
  readonly reply: ModelReply;
  readonly calls: readonly Call[];
}

/** What is known of the current turn. */
interface TurnState {
  inputAt?: number;
  /** Whether middleware has denied the input, or holds it back for a person's consent. */
  isInputWithheld?: boolean;
  step?: Step;
  /** The steps since the turn began or last stopped, which is what its limits count. */
  recent: Step[];
  output?: JsonObject;
  corrections: number;
  /** The phases whose hooks have run, each as "phase:step". */
  phases: Set<string>;
}

/** The data of `agent.compaction`: what stands in the prompt for all the messages so far. */
interface Compaction {
  messages: readonly Message[];
}

type Folded = Pick<
  Session,
  "prompt" | "resetBy" | "setup" | "sent" | "withheld" | "runs" | "turns" | "replies"
> & {
  /** The latest, if it has calls that are still open. */
  step: Step | undefined;
  callIds: string[];
};

/** Where a turn began, for a rewind to it. */
interface Mark {
  /** The list that was the prompt then. It has only grown since. */
  prompt: readonly Message[];
  promptLength: number;
  transcriptLength: number;
  /** The run in which it began, counted from 1. */
  run: number;
}

const FIRST_IDS_KEPT = 32;

const newTurn = (): TurnState => ({ recent: [], corrections: 0, phases: new Set() });

/** The conversation, as a fold over a scope's entries. Live and loaded entries take the same path. */
export class Session {
  /** Every message in the entries that were read. After a snapshot, that is not the whole thread. */
  readonly transcript: Message[] = [];
  /** What the model is sent: the latest compaction, and the messages since. */
  prompt: Message[] = [];
  /** The prompt as this turn found it, and all that the turn has added. */
  messages: Message[] = [];
  /** What replaced the prompt since the latest reply, if anything. */
  resetBy: "compaction" | "rewind" | undefined;
  /** The ids that a new call may not have. */
  callIds = new Set<string>();
  setup: Setup | undefined;
  /** How the latest request began, which middleware may have made different from `setup`. */
  sent: Setup | undefined;
  /** The places in the prompt of the messages whose attachments a model has refused. */
  withheld: { model: string; parts: [message: number, part: number][] } | undefined;
  turn = newTurn();
  /** How many runs have begun. Unlike `turns` it never falls, so it tells their scopes apart. */
  runs = 0;
  /** How many of the user's turns stand. */
  turns = 0;
  /** One for each of those that began in the entries that were read. */
  readonly marks: Mark[] = [];
  replies = 0;
  #wasReplaced = false;

  constructor({ path, entries, folded }: History) {
    if (folded) this.#restore(folded as unknown as Folded);
    for (const entry of entries) {
      if (entry.scope === path) this.apply(entry);
      else if (entry.type === "state") this.#applyOldCompaction(entry, path);
    }
  }

  /** What the next turn needs, for a snapshot. */
  fold(): Folded {
    const { prompt, resetBy, setup, sent, withheld, runs, turns, replies } = this;
    const step = this.openCalls.length ? this.turn.step : undefined;
    return { prompt, resetBy, setup, sent, withheld, runs, turns, replies, step, callIds: [...this.callIds] };
  }

  /** The calls of the latest reply that have no result. */
  get openCalls(): Call[] {
    return this.turn.step?.calls.filter(({ result }) => !result) ?? [];
  }

  /** Whether the model has the last word. */
  get answered(): boolean {
    return this.messages.at(-1)?.role === "assistant" && !this.turn.step?.calls.length;
  }

  apply({ type, data }: Pick<Entry, "type" | "data">): void {
    const { turn } = this;
    switch (type as EntryType) {
      case "run.start":
        this.runs++;
        // Unless the prompt was replaced, the two are equal already.
        if (this.#wasReplaced) this.messages = [...this.prompt];
        this.#wasReplaced = false;
        // Its first entries may still close the calls of the turn before.
        this.turn = { ...newTurn(), step: turn.step };
        break;
      case "run.end":
        if ((data as unknown as Ending).status !== "paused")
          Object.assign(turn, { recent: [], corrections: 0 });
        break;
      case "agent.setup":
        this.setup = data as unknown as Setup;
        break;
      case "agent.input":
        this.#addInput(data as unknown as InputData);
        break;
      case "agent.phase": {
        const { phase, step, text } = data as { phase: Phase; step: number; text?: string };
        turn.phases.add(`${phase}:${step}`);
        if (text) this.#push({ role: "user", parts: [{ type: "text", text }] });
        break;
      }
      case "agent.reply":
        this.sent = (data as { sent?: Setup }).sent ?? this.sent ?? this.setup;
        this.withheld = (data as Pick<Session, "withheld">).withheld ?? this.withheld;
        this.#addReply(data as unknown as ModelReply);
        break;
      case "agent.compaction":
        this.#replacePrompt(data as unknown as Compaction);
        break;
      case "agent.history":
        this.#addPast(data as unknown as PastData);
        break;
      case "agent.rewind":
        this.#rewind(data as { turn: number });
        break;
      case "tool.start":
      case "tool.pause":
        this.#call(data as { call: number }).progress = type === "tool.start" ? "started" : "paused";
        break;
      case "tool.result":
        this.#addResult(data as unknown as ResultData);
    }
  }

  #restore({ prompt, step, callIds, ...rest }: Folded): void {
    Object.assign(this, rest, { prompt: [...prompt], messages: [...prompt], callIds: new Set(callIds) });
    this.turn.step = step && { ...step, calls: step.calls.map((call) => ({ ...call })) };
  }

  /** Format 1 kept a compaction in the thread's shared state. */
  #applyOldCompaction({ data }: Entry, path: string): void {
    const { slot, value } = data as { slot?: string; value?: unknown };
    if (slot === `state:conversation::victor.compaction:${path}`) this.#replacePrompt(value as Compaction);
  }

  #replacePrompt({ messages }: Compaction): void {
    this.prompt = [...messages];
    [this.resetBy, this.#wasReplaced] = ["compaction", true];
    this.withheld = undefined;
    // A server that repeats its ids repeats its first ones, so those stay taken.
    const shown = messages.flatMap(({ parts }) => callsOf(parts).map(({ id }) => id));
    this.callIds = new Set([...[...this.callIds].slice(0, FIRST_IDS_KEPT), ...shown]);
  }

  #beginTurn(): void {
    const { prompt, transcript, runs } = this;
    this.marks.push({ prompt, promptLength: prompt.length, transcriptLength: transcript.length, run: runs });
    this.turns++;
  }

  /** A thread with a rewind after its snapshot is read whole, so the mark is there. */
  #rewind({ turn }: { turn: number }): void {
    const [mark] = this.marks.splice(turn);
    if (!mark) return;
    this.prompt = mark.prompt.slice(0, mark.promptLength);
    this.messages = [...this.prompt];
    this.transcript.length = mark.transcriptLength;
    Object.assign(this, { turns: turn, resetBy: "rewind", withheld: undefined });
    this.turn.step = undefined;
  }

  #addPast({ messages }: PastData): void {
    for (const [index, message] of messages.entries()) {
      if (beginsTurn(messages, index)) this.#beginTurn();
      for (const { id } of callsOf(message.parts)) this.callIds.add(id);
      this.#push(message);
    }
  }

  #addInput({ parts, output, correction }: InputData): void {
    if (this.turn.inputAt === undefined) this.#beginTurn();
    this.turn.step = undefined;
    this.turn.inputAt ??= this.messages.length;
    this.turn.isInputWithheld = !parts.length;
    this.turn.output ??= output;
    if (correction) this.turn.corrections++;
    if (parts.length) this.#push({ role: "user", parts });
  }

  #addReply(reply: ModelReply): void {
    const calls = callsOf(reply.parts).map((call, index): Call => ({ ...call, index, progress: "new" }));
    this.turn.step = { number: ++this.replies, reply, calls };
    this.turn.recent.push(this.turn.step);
    this.resetBy = undefined;
    for (const { id } of calls) this.callIds.add(id);
    if (reply.parts.length) this.#push({ role: "assistant", parts: reply.parts });
  }

  #addResult(data: ResultData): void {
    const { output, shown = output, isError = false } = data;
    const call = this.#call(data);
    const text = resultText(shown);
    call.media = mediaIn(shown);
    call.result = Object.freeze({ type: "tool_result", id: call.id, name: call.name, text, isError });

    const { calls } = this.turn.step as Step;
    if (calls.every(({ result }) => result)) {
      this.#push({ role: "tool", parts: calls.map(({ result }) => result as ToolResultPart) });
      // Few protocols have room for a picture in a result, and all have in a user's message.
      const parts = calls.flatMap(({ name, media = [] }): UserPart[] =>
        media.length
          ? [{ type: "text", text: `[From the tool ${name}, and not from the user]` }, ...media]
          : [],
      );
      if (parts.length) this.#push({ role: "user", parts });
    }
  }

  #call({ call }: { call: number }): Call {
    return this.turn.step?.calls[call] as Call;
  }

  #push(message: Message): void {
    Object.freeze(message.parts);
    Object.freeze(message);
    for (const list of [this.transcript, this.prompt, this.messages]) list.push(message);
  }
}

/** Whether a message of a thread's `history` begins a turn. What follows a tool's result is that tool's picture. */
export function beginsTurn(messages: readonly Message[], index: number): boolean {
  return messages[index]?.role === "user" && (!index || messages[index - 1]?.role === "assistant");
}

function isMedia(item: unknown): item is MediaPart {
  const { type, mediaType, data } = (item ?? {}) as MediaPart;
  return (type === "image" || type === "file") && typeof mediaType === "string" && typeof data === "string";
}

function textIn(item: unknown): unknown {
  return (item as TextPart | null)?.type === "text" ? (item as TextPart).text : item;
}

/** A result may be a list of text and attachments, as an input may. */
function mediaIn(shown: unknown): MediaPart[] {
  const isParts =
    Array.isArray(shown) && shown.every((item) => typeof textIn(item) === "string" || isMedia(item));
  return isParts
    ? shown.filter(isMedia).map(({ type, mediaType, data, name }) => ({ type, mediaType, data, name }))
    : [];
}

/**
 * Turns a tool's output into the text that the model reads. Text stays as it is, and most other values become
 * JSON.
 */
export function resultText(shown: unknown): string {
  if (mediaIn(shown).length)
    return (shown as unknown[])
      .map((item) => (isMedia(item) ? `[The ${item.type} follows.]` : textIn(item)))
      .join("\n");
  return typeof shown === "string" ? shown : shown === null ? "Done." : JSON.stringify(shown);
}

/** What the last turn of `history` has used, with every agent that ran inside it. */
export function usageOf(history: History): Usage {
  const replies = latestTurnOf(history).entries.filter(({ type }) => type === "agent.reply");
  return sumUsage(replies.map(({ data }) => (data as unknown as ModelReply).usage));
}
