// All that the journal says about one entry: the prompt of a model call, a tool's result, or the state after a step.
import { changeFrom, type RequestNews } from "../agent/context.js";
import { withoutInstruction } from "../agent/output.js";
import { readArguments } from "../agent/schema.js";
import { type ResultData, resultText, Session, type Setup } from "../agent/session.js";
import { VictorError } from "../errors.js";
import type { Change, State } from "../graph/changes.js";
import { stateAfter, stepsOf } from "../graph/steps.js";
import { canonicalJson, type Json, type JsonObject } from "../json.js";
import { type Message, textOf } from "../ports/message.js";
import type { ModelReply } from "../ports/model.js";
import type { Entry } from "../ports/store.js";
import { compactedIn } from "./spans.js";

/** How much of two texts is shown around the place where they part. */
const CONTEXT_CHARS = 60;

/** What kept a prompt from extending the one before. */
export interface PrefixBreak {
  cause: string;
  /** It in words. */
  reason: string;
  /** For a changed text: the two versions, from a little before they part. */
  before?: string;
  after?: string;
}

type StoredReply = ModelReply & { firstTokenMs?: number; durationMs?: number };

export interface CallDetail {
  type: "call";
  /** The agent that made it. */
  path: string;
  prompt: Setup & { messages: readonly Message[] };
  /** How many of the messages were in the agent's prompt and reply before this one. */
  knownMessages: number;
  /** Set if middleware sent other messages than those that are stored. */
  isAltered: boolean;
  /** A call has either a reply or an error. */
  reply?: StoredReply;
  error?: string;
  prefixBreak?: PrefixBreak;
  /** For the first call after an input: that input's text, which a fork can replace. */
  input?: string;
  /** With `input`: how many turns of its agent came before. */
  turn?: number;
}

export type Detail =
  | CallDetail
  | { type: "tool"; name: string; args: Json; output: Json; shown: string; isError: boolean }
  | {
      type: "step";
      path: string;
      step: number;
      ran: readonly string[];
      changes: readonly Change[];
      state?: State;
    }
  | { type: "entry"; entry: Entry };

export function detailOf(entries: readonly Entry[], position: number): Detail {
  const entry = entries[position];
  if (!entry) throw new VictorError("not_found", `The thread has no entry at ${position}.`);
  const { type, scope: path, data } = entry;
  const earlier = { path, entries: entries.slice(0, position) };
  const asker = askerAt(entries, position);
  if (asker !== undefined) return callAt(entries, position, asker);
  if (type === "graph.step") {
    const steps = stepsOf({ path, entries: entries.slice(0, position + 1) });
    const { ran = [], changes = [] } = steps.at(-1) ?? {};
    // A subgraph's steps may build on its parent's state.
    return {
      type: "step",
      path,
      step: steps.length - 1,
      ran,
      changes,
      state: path ? undefined : stateAfter(steps),
    };
  }
  if (type !== "tool.result") return { type: "entry", entry };
  const { call: index, output, shown = output, isError = false } = data as unknown as ResultData;
  const session = new Session(earlier);
  const call = session.turn.step?.calls[index];
  const { value, problem } = call
    ? readArguments(call, session.setup?.tools ?? [])
    : { value: null, problem: undefined };
  const args = (problem ? call?.arguments : value) as Json;
  return { type: "tool", name: call?.name ?? "", args, output, shown: resultText(shown), isError };
}

/** The agent whose model call this entry ends, with a reply or with a failure. */
function askerAt(entries: readonly Entry[], position: number): string | undefined {
  const { type, scope, data } = entries[position] as Entry;
  if (type === "agent.reply" || (type === "retry" && (data as JsonObject).model)) return scope;
  if (type !== "run.end" || !(data as JsonObject).error) return undefined;
  const last = entries.slice(0, position).findLast((own) => /^(?:agent|tool|graph)\./.test(own.type));
  const session = last && new Session({ path: last.scope, entries: entries.slice(0, position) });
  return session?.setup && !session.answered && !session.openCalls.length ? last?.scope : undefined;
}

function callAt(entries: readonly Entry[], position: number, path: string): CallDetail {
  const { type, data } = entries[position] as Entry;
  const {
    sent,
    resetBy,
    isAltered = false,
    withheld: _,
    ...stored
  } = data as unknown as StoredReply & RequestNews & { withheld?: object };
  const reply = type === "agent.reply" ? stored : undefined;
  const error = reply ? undefined : (((data as { error?: object }).error ?? data) as { message: string });
  const earlier = entries.slice(0, position);
  const session = new Session({ path, entries: earlier });
  const start = ((reply && (sent ?? session.sent)) ??
    session.setup ?? { tools: [], model: stored.model }) as Setup;
  const messages = session.prompt;

  const last = earlier.findLastIndex(({ type, scope }) => type === "agent.reply" && scope === path);
  const known = last < 0 ? [] : new Session({ path, entries: entries.slice(0, last + 1) }).prompt;
  const parting = known.findIndex(
    (message, index) => canonicalJson(message) !== canonicalJson(messages[index] ?? null),
  );
  const wasCompacted = earlier.slice(last + 1).some((entry) => compactedIn(entry) === path);
  const cause = resetBy ?? (wasCompacted ? "compaction" : session.resetBy) ?? changeFrom(session.sent, start);
  const before = (entries[last]?.data as unknown as ModelReply | undefined)?.usage;
  const isFirstOfTurn =
    session.turn.inputAt !== undefined &&
    !session.messages.slice(session.turn.inputAt).some(({ role }) => role === "assistant");
  const said = textOf(session.messages[session.turn.inputAt ?? -1]?.parts ?? []);
  return {
    ...{ type: "call", path, prompt: { ...start, messages }, reply, error: error?.message, isAltered },
    knownMessages: parting < 0 ? known.length : parting,
    prefixBreak:
      session.sent &&
      (cause ? explained(cause, session.sent, start) : reply && lostByServer(before, reply.usage)),
    ...(isFirstOfTurn && {
      turn: session.turns - 1,
      input: session.turn.output ? withoutInstruction(said) : said,
    }),
  };
}

const REASONS = new Map([
  ["compaction", "The earlier messages were compacted, to fit the model's window."],
  ["rewind", "Later turns were taken back. The cache still serves what came before them."],
  ["messages", "Middleware changed a message that had been sent already."],
]);

function explained(cause: string, before: Setup, now: Setup): PrefixBreak {
  if (cause === "model") return { cause, reason: `The model changed from ${before.model} to ${now.model}.` };
  if (cause === "system")
    return { cause, reason: "The system prompt changed.", ...parted(before.system, now.system) };
  if (cause !== "tools") return { cause, reason: REASONS.get(cause) ?? `Middleware reset it: ${cause}.` };
  const byName = ({ tools }: Setup) => new Map(tools.map((tool) => [tool.name, JSON.stringify(tool)]));
  const [old, current] = [byName(before), byName(now)];
  const changes = [...new Set([...old.keys(), ...current.keys()])].flatMap((name) =>
    old.get(name) === current.get(name)
      ? []
      : `${name} ${!old.has(name) ? "was added" : !current.has(name) ? "was removed" : "has another description or schema"}`,
  );
  return { cause, reason: `The tools changed: ${changes.join(", ") || "they are in another order"}.` };
}

function parted(before = "", after = ""): Pick<PrefixBreak, "before" | "after"> {
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  const from = Math.max(0, at - CONTEXT_CHARS);
  const around = (text: string) =>
    `${from ? "…" : ""}${text.slice(from, at + CONTEXT_CHARS)}${text.length > at + CONTEXT_CHARS ? "…" : ""}`;
  return { before: around(before), after: around(after) };
}

function lostByServer(
  before: ModelReply["usage"] | undefined,
  { cachedTokens }: ModelReply["usage"],
): PrefixBreak | undefined {
  if (!before || cachedTokens === undefined || cachedTokens >= before.inputTokens / 2) return undefined;
  const reason = `The prompt only grew, but the server reused ${cachedTokens} of the ${before.inputTokens} tokens that it had read. It may have restarted, given its cache to another thread, let it expire, or keep none for so short a prompt.`;
  return { cause: "server", reason };
}
