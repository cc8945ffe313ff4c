// A stored thread as the AI SDK's UI messages, and the way back from a message's id to its turn.
import { ulid } from "ulid";
import { replay } from "../../core/agent/replay.js";
import { resultText, Session } from "../../core/agent/session.js";
import { type Interrupt, placeOf, type StoredTurn, turnsOf } from "../../core/journal/turns.js";
import type { MediaPart, Message } from "../../core/ports/message.js";
import type { Entry } from "../../core/ports/store.js";
import { reduceThread } from "../../core/view/fold.js";
import { isCall, type ViewCall, type ViewMessage } from "../../core/view/view.js";

const AGAIN = / again \w{26}$/;

interface UiMessage {
  id: string;
  role: "user" | "assistant";
  parts: object[];
}

/** A message that is edited or regenerated keeps its id, and its new turn needs a key of its own. */
export const keyForRepeat = (id: string) => `${id} again ${ulid()}`;

/** For each turn that stands, the id and the content of the message that began it. */
export function inputsOf(entries: readonly Entry[]): { id: string; message: Message | undefined }[] {
  const history = { path: "", entries };
  const [{ marks, transcript }, runs] = [new Session(history), turnsOf(history)];
  return marks.map(({ run, transcriptLength }, turn) => {
    const { id, key } = runs[run - 1] as StoredTurn;
    // The turns of a `history` lie in the run that the key belongs to, before its own.
    const isOwn = marks[turn + 1]?.run !== run;
    return {
      id: (isOwn && key?.replace(AGAIN, "")) || `${id}-${turn}`,
      message: transcript[transcriptLength],
    };
  });
}

const viewOf = (entries: readonly Entry[]) => reduceThread(undefined, replay({ path: "", entries }));

/** The id under which a client knows the call that an interrupt is for. A subagent's call is known by the interrupt's. */
export function callIdsOf(entries: readonly Entry[], interrupts: readonly Interrupt[]): string[] {
  const calls = viewOf(entries).messages.flatMap(({ path, parts }) => (path ? [] : parts.filter(isCall)));
  return interrupts.map(({ id }) => calls.findLast(({ path }) => path === placeOf(id))?.id ?? id);
}

/** Of a run that is `live` it gives only the input, since the client gets the rest from its stream. */
export function uiMessagesOf(
  entries: readonly Entry[],
  interrupts: readonly Interrupt[],
  live: boolean,
): UiMessage[] {
  const start = entries.findLastIndex(({ scope, type }) => !scope && /^run\.(?:start|resume)$/.test(type));
  const cut = live
    ? entries.findIndex(({ type }, at) => at > start && /^(?:agent\.reply|tool\.start)$/.test(type))
    : -1;
  const shown = cut < 0 ? entries : entries.slice(0, cut);
  const inputs = inputsOf(shown);
  const messages: UiMessage[] = [];
  for (const message of viewOf(shown).messages.filter(({ path }) => !path)) {
    const last = messages.at(-1);
    const input = message.turn === undefined ? undefined : inputs[message.turn];
    const id = input?.id ?? `${messages[0]?.id}-${messages.length}`;
    const parts = partsOf(message, input?.message, interrupts);
    if (message.role === "assistant" && last?.role === "assistant") last.parts.push(...parts);
    else messages.push({ id, role: message.role, parts });
  }
  const last = messages.at(-1);
  for (const [at, toolCallId] of callIdsOf(shown, interrupts).entries()) {
    const interrupt = interrupts[at] as Interrupt;
    const { id, kind, value } = interrupt;
    if (kind !== "approval" && kind !== "tool") last?.parts.push({ type: "data-interrupt", data: interrupt });
    else if (toolCallId === id)
      last?.parts.push({ type: `tool-${value.tool}`, toolCallId, input: value.args, ...stateFor(interrupt) });
  }
  return messages;
}

function partsOf(
  { role, parts }: ViewMessage,
  stored: Message | undefined,
  interrupts: readonly Interrupt[],
): object[] {
  const own = parts.flatMap((part): object | [] => {
    if (part.type === "tool_call") return callPart(part, interrupts);
    return "text" in part ? { type: part.type === "text" ? "text" : "reasoning", text: part.text } : [];
  });
  if (role === "assistant") return [{ type: "step-start" }, ...own];
  // A view has no attachment's data.
  const files = (stored?.parts ?? []).filter((part): part is MediaPart => "mediaType" in part);
  return [
    ...files.map(({ mediaType, name, data, url = `data:${mediaType};base64,${data}` }) => ({
      type: "file",
      mediaType,
      filename: name,
      url,
    })),
    ...own,
  ];
}

function callPart(
  { id, name, args, path, status, output = null }: ViewCall,
  interrupts: readonly Interrupt[],
): object {
  const call = { type: `tool-${name}`, toolCallId: id, input: args };
  if (status === "done") return { ...call, state: "output-available", output };
  if (status === "failed" || status === "declined")
    return { ...call, state: "output-error", errorText: resultText(output) };
  if (status === "cancelled") return { ...call, state: "output-error", errorText: "The call did not run." };
  return { ...call, ...stateFor(interrupts.find((own) => placeOf(own.id) === path)) };
}

const stateFor = (interrupt: Interrupt | undefined) =>
  interrupt?.kind === "approval"
    ? { state: "approval-requested", approval: { id: interrupt.id } }
    : { state: "input-available" };
