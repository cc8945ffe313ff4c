import { getOrCreate } from "../get-or-create.js";
import { type Answered, answerEvent } from "../journal/answers.js";
import type { EntryType, History } from "../journal/entry.js";
import type { EventOrigin, Progress } from "../journal/events.js";
import { readEntries } from "../journal/lease.js";
import type { RetryData } from "../journal/retry.js";
import { threadNotFound } from "../journal/root-run.js";
import {
  awaitedOf,
  type Ending,
  isWait,
  type Opening,
  type Outcome,
  placeOf,
  type Question,
  questionsOf,
} from "../journal/turns.js";
import type { Json } from "../json.js";
import type { ModelReply } from "../ports/model.js";
import type { Entry, Store } from "../ports/store.js";
import { type ResultData, Session, type Setup } from "./session.js";
import { openingEvent, replyEvent, TOOL_CALLER_NAME } from "./told.js";

type Past =
  | Progress
  | { type: "run_start" }
  | ({ type: "run_end" } & Pick<Outcome, "interrupts" | "waits" | "wakeAt"> & Omit<Ending, "pending">);
type Origin = Omit<EventOrigin, "seq">;

/**
 * An event of a thread's history. `at` is when it was stored. `run_start` and `run_end` stand where a stream
 * began and ended, and only the last `run_end` lists interrupts.
 */
export type PastEvent = Past & Origin & { at: number };

/** Reads a stored thread as a list of events. Give them to `reduceThread` to show its history. */
export async function replayThread(store: Store, thread: string): Promise<PastEvent[]> {
  const entries = await readEntries(store, thread);
  if (!entries.length) throw threadNotFound(thread);
  return replay({ path: "", entries });
}

export const replay = (history: History): PastEvent[] => eventsByEntry(history).flat();

export function eventsByEntry(history: History): PastEvent[][] {
  const replaying = new Replay(history);
  return history.entries.map((entry) => replaying.eventsOf(entry));
}

function retryEvent({ data }: Entry): Past {
  const { model: _, ...retry } = data as unknown as RetryData;
  return { type: "retry", ...retry };
}

/** One agent of the thread. */
interface Speaker {
  session: Session;
  /** The results before a turn's input close the calls that the turn before left open. No stream showed them. */
  awaitsInput: boolean;
}

class Replay {
  readonly #speakers = new Map<string, Speaker>();
  readonly #questions: Map<string, Question>;
  /** The arguments that approvers put in place of a model's, by the path of the call. */
  readonly #edited = new Map<string, Json>();
  /** The scopes in which a tool was called with no model. Their input is not a person's. */
  readonly #toolCallers = new Set<string>();
  /** What runs in each scope that has an agent or a graph. */
  readonly #kinds = new Map<string, string>();
  #turnId = "";

  constructor(private readonly history: History) {
    this.#questions = questionsOf(history.entries);
    for (const { type, scope, data } of history.entries) {
      if (type === "agent.setup" && (data as unknown as Setup).model === TOOL_CALLER_NAME)
        this.#toolCallers.add(scope);
      if (type === "graph.step") this.#kinds.set(scope, "graph");
      if (type === "run.start") this.#kinds.set(scope, (data as unknown as Opening).kind);
      const event = type === "answer" ? answerEvent(data as Answered, this.#questions) : undefined;
      if (event?.approved && event.args !== undefined) this.#edited.set(placeOf(event.id), event.args);
    }
  }

  eventsOf(entry: Entry): PastEvent[] {
    const events =
      entry.type === "retry"
        ? [retryEvent(entry)]
        : [...(entry.scope ? [] : this.#ofThread(entry)), ...this.#ofAgent(entry)];
    const origin = events.length ? this.#originOf(entry.scope) : undefined;
    return events.map((event) => ({ ...event, ...(origin as Origin), at: entry.at }));
  }

  #ofThread(entry: Entry): Past[] {
    const { type, data } = entry;
    if (type === "run.start") this.#turnId = (data as unknown as Opening).id;
    if (type === "run.start" || type === "run.resume") return [{ type: "run_start" }];
    if (type === "answer" && !isWait(this.#questions.get((data as Answered).id)?.interrupt ?? {}))
      return [answerEvent(data as Answered, this.#questions)];
    if (type !== "run.end") return [];
    const { pending = [], ...ending } = data as unknown as Ending;
    const open = entry === this.history.entries.at(-1) ? pending : [];
    return [
      {
        type: "run_end",
        ...ending,
        ...awaitedOf(open, this.#questions),
      },
    ];
  }

  #ofAgent(entry: Entry): Past[] {
    const { type, scope: path, data } = entry;
    if (this.#kinds.get(path) !== "agent") return [];
    const speaker = getOrCreate(this.#speakers, path, () => ({
      session: new Session({ path, entries: [], folded: path ? undefined : this.history.folded }),
      awaitsInput: true,
    }));
    const { session } = speaker;
    const opening = openingEvent(type, data, session, path);
    session.apply(entry);
    const callOf = () => session.turn.step?.calls[(data as { call: number }).call] ?? { id: "", name: "" };

    switch (type as EntryType) {
      case "run.start":
        speaker.awaitsInput = true;
        return [];
      case "agent.input":
        speaker.awaitsInput = false;
        return this.#toolCallers.has(path) ? [] : [opening ?? []].flat();
      case "agent.history":
      case "agent.rewind":
        return [opening ?? []].flat();
      case "agent.stopped":
        return [{ type: "reply_stopped", ...(data as { text: string; thinking: string }) }];
      case "agent.reply":
        return this.#ofReply(data as never, path, session);
      case "tool.start":
        return [{ type: "tool_start", id: callOf().id }];
      case "tool.result": {
        const { call, shown, output = null, isError = false, ...figures } = data as unknown as ResultData;
        const { id, name } = callOf();
        return speaker.awaitsInput
          ? []
          : [{ type: "tool_result", id, name, output, isError, durationMs: 0, ...figures }];
      }
      default:
        return [];
    }
  }

  #ofReply(
    stored: ModelReply & { firstTokenMs?: number; durationMs?: number },
    path: string,
    session: Session,
  ): Past[] {
    const { usage, model = "", firstTokenMs, durationMs = 0 } = stored;
    const reply = replyEvent(stored, { path, number: session.replies, tools: session.setup?.tools ?? [] });
    const said = [
      ["thinking", reply.thinking],
      ["content", reply.text],
    ] as const;
    return [
      ...said.flatMap(([type, text]) => (text ? { type, text, attempt: 1 } : [])),
      reply,
      { type: "usage", usage, model, firstTokenMs, durationMs },
      ...reply.calls.map(
        ({ id, name, args, path: own }): Past => ({
          type: "tool_call",
          id,
          name,
          callPath: own,
          args: this.#edited.get(own) ?? args,
        }),
      ),
    ];
  }

  /** The ids that the runs had are not stored, so these are made of the turn's id and the path. */
  #originOf(path: string): Origin {
    const origin: Origin = { runId: this.#turnId };
    let outer = "";
    for (const segment of path.split("/").slice(1)) {
      const name = decodeURIComponent(segment);
      const kind = this.#kinds.get(outer);
      if (kind === "graph") origin.node = name.slice(0, name.lastIndexOf(":"));
      else if (!kind && name.startsWith("member:")) origin.member = name.slice("member:".length);
      outer += `/${segment}`;
      if (this.#kinds.has(outer))
        Object.assign(origin, { parentRunId: origin.runId, runId: this.#turnId + outer, path: outer });
    }
    return origin;
  }
}
