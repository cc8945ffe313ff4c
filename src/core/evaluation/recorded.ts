// A turn that was saved as a case, and the results that its tools gave.

import { DECLINED } from "../agent/approval.js";
import { withoutInstruction } from "../agent/output.js";
import { eventsByEntry } from "../agent/replay.js";
import { type InputData, type ResultData, Session } from "../agent/session.js";
import { readDetails } from "../agent/stored/details.js";
import { runsByTurn } from "../agent/stored/marks.js";
import type { Tool } from "../agent/tool.js";
import { invalidArgument } from "../errors.js";
import { dataOf } from "../journal/entry.js";
import { readEntries } from "../journal/lease.js";
import { threadNotFound } from "../journal/root-run.js";
import { type StoredTurn, turnsOf } from "../journal/turns.js";
import { canonicalJson, isPlainObject, type Json, type JsonObject, toJson } from "../json.js";
import { checkOptions } from "../options.js";
import { type MediaPart, type Message, textOf } from "../ports/message.js";
import type { Entry, Store } from "../ports/store.js";
import { notesIn } from "../recalled.js";
import { parseExactly } from "../written-json.js";
import type { Case } from "./cases.js";

/** What a tool gave when it was called. One that has no `args` answers any call of its tool. */
export interface RecordedCall {
  name: string;
  args?: Json;
  result?: Json;
  /** What the model was shown in its place. It is used where the agent could not make that again. */
  shown?: Json;
  isError?: boolean;
}

/** All that a saved case needs to be run again. No tool runs for a case that has this. */
export interface Recording {
  /** The thread that it came from. */
  thread?: string;
  /** The messages that were in the prompt before its input. */
  history?: Message[];
  attachments?: MediaPart[];
  /** The JSON Schema that the answer had to match. */
  output?: JsonObject;
  owner?: string;
  metadata?: Json;
  /** Set if the thread had local-only data, so that no remote model gets the case. */
  localOnly?: boolean;
  /** The notes that `memory()` recalled. */
  memories?: string[];
  results?: RecordedCall[];
}

/**
 * Makes a case of one turn of an agent's thread, with the results that its tools gave. `turn` counts from 0, and
 * the default is the latest. Unless the turn is marked bad, the case expects the same answer and calls.
 */
export async function caseFromTurn(
  store: Store,
  thread: string,
  options: { turn?: number } = {},
): Promise<Case> {
  checkOptions("caseFromTurn()", options, ["turn"]);
  const entries = await readEntries(store, thread);
  if (!entries.length) throw threadNotFound(thread);
  const runs = runsByTurn({ path: "", entries });
  const { turn = runs.length - 1 } = options;
  const run = runs[turn];
  if (!run)
    throw invalidArgument(`Thread "${thread}" has no turn ${turn} that it ran itself. Turns count from 0.`);
  return caseFromRun(store, thread, run.id, entries);
}

/** The run may be one that was rewound. */
export async function caseFromRun(
  store: Store,
  thread: string,
  id: string,
  entries: readonly Entry[],
): Promise<Case> {
  const run = turnsOf({ path: "", entries }).find((own) => own.id === id);
  if (run?.kind !== "agent")
    throw invalidArgument("Only a turn of an agent's thread can be saved as a case.");
  const inputs = entries.slice(0, run.to).flatMap(({ type, scope, data }, position) => {
    const input = data as unknown as InputData;
    const isInput = position >= run.from && type === "agent.input" && !scope && !input.correction;
    return isInput && input.parts.length ? { ...input, position } : [];
  });
  const text = inputs
    .map(({ parts, output }) => (output ? withoutInstruction(textOf(parts)) : textOf(parts)))
    .join("\n\n");
  if (!text.trim()) throw invalidArgument("This turn has no text as its input, so it makes no case.");

  const { prompt: history } = new Session({ path: "", entries: entries.slice(0, inputs[0]?.position) });
  const attachments = inputs.flatMap(({ parts }) =>
    parts.filter((part): part is MediaPart => "mediaType" in part),
  );
  const { results, calls, answer } = outcomeIn(entries, run);
  const [advice] = dataOf<{ text?: string }>(
    { path: "", entries: entries.slice(run.from, run.to) },
    "agent.phase",
  );
  const mark = (await readDetails(store, thread)).marks?.find((own) => own.run === id);
  const recorded: Recording = {
    ...{ thread, owner: run.owner, metadata: run.metadata as Json, output: inputs[0]?.output },
    localOnly: entries.slice(0, run.to).some(({ type }) => type === "local_only") || undefined,
    history: history.length ? history : undefined,
    attachments: attachments.length ? attachments : undefined,
    memories: notesIn(advice?.text ?? ""),
    results,
  };
  const isRight = mark?.value !== "bad" && run.ending?.status === "done";
  return toJson(
    {
      id,
      input: text,
      ...(isRight && { expected: (recorded.output && typedAnswer(answer)) || answer || undefined, calls }),
      note: mark?.note,
      recorded,
    },
    "case",
  ) as Case;
}

function typedAnswer(text: string): unknown {
  const value = parseExactly(text);
  return isPlainObject(value) ? value : undefined;
}

function outcomeIn(entries: readonly Entry[], { from, to }: StoredTurn) {
  const asked = new Map<string, { name: string; args: Json; hasRun: boolean }>();
  const [results, calls]: [RecordedCall[], Required<Case>["calls"]] = [[], []];
  let answer = "";
  for (const [position, events] of eventsByEntry({ path: "", entries: entries.slice(0, to) }).entries()) {
    for (const event of position < from ? [] : events.filter(({ path }) => !path)) {
      if (event.type === "reply") {
        answer = event.text;
        for (const { id, name, args } of event.calls) asked.set(id, { name, args, hasRun: false });
      }
      if (event.type === "tool_start") Object.assign(asked.get(event.id) ?? {}, { hasRun: true });
      const call = event.type === "tool_result" && asked.get(event.id);
      // The agent itself refuses a call that is invalid or that its policy denies, and will do so again.
      if (!call || (!call.hasRun && event.isError && !`${event.output}`.startsWith(DECLINED))) continue;
      const [{ name, args }, { shown }] = [call, (entries[position] as Entry).data as unknown as ResultData];
      const result = { name, result: event.output, isError: event.isError || undefined };
      const edited = editedIn(shown);
      results.push(
        { ...result, args, shown },
        ...(edited === undefined ? [] : [{ ...result, args: edited }]),
      );
      // A person has corrected those arguments, so they are no standard.
      calls.push({ name, args: edited === undefined ? (args as Record<string, unknown>) : undefined });
    }
  }
  return { results, calls, answer };
}

const editedIn = (shown: Json | undefined) =>
  (shown as { argumentsEditedTo?: Json } | undefined)?.argumentsEditedTo;

/** What the model is to be shown of a recorded result, if the tool's own way would not give that. */
export function shownAgain(tool: Tool, { result, shown }: RecordedCall): Json | undefined {
  try {
    tool.toModelOutput?.(result);
    return editedIn(shown) === undefined ? undefined : shown;
  } catch {
    return shown; // it was written for a value that is no JSON, such as a date
  }
}

/** Gives each call what the same call gave before. One that was made several times gets its results in order. */
export class Playback {
  /** The calls for which there was no result. */
  readonly missed: string[] = [];
  readonly #used = new Set<RecordedCall>();

  constructor(private readonly results: readonly RecordedCall[] = []) {}

  find(name: string, args: Json): RecordedCall {
    const ofTool = this.results.filter((own) => own.name === name);
    const same = ofTool.filter(
      (own) => own.args !== undefined && canonicalJson(own.args) === canonicalJson(args),
    );
    const fitting = same.length ? same : ofTool.filter((own) => own.args === undefined);
    const call = fitting.find((own) => !this.#used.has(own)) ?? fitting.at(-1);
    if (!call) {
      this.missed.push(`${name}(${JSON.stringify(args)})`);
      throw new Error("This call is not available now. Do not repeat it.");
    }
    this.#used.add(call);
    return call;
  }
}
