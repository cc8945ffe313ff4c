// The AI SDK's UI message stream, which `useChat` reads. The chat's id is the thread.

import * as v from "valibot";
import type { AgentResult } from "../../core/agent/agent.js";
import { resultText } from "../../core/agent/session.js";
import { invalidArgument } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { UserPart } from "../../core/ports/message.js";
import { ThreadFollower } from "../../core/view/fold.js";
import { type ViewChange, WITHDRAWN } from "../../core/view/view.js";
import type { Broadcast, Show } from "./broadcast.js";
import { mediaOf } from "./media.js";
import { errorResponse, noContent } from "./protocol.js";
import { DONE, frame, sseResponse } from "./sse.js";
import type { Threads } from "./threads.js";
import { callIdsOf, inputsOf, keyForRepeat } from "./ui-messages.js";

const text = v.optional(v.string());
const PART = v.object({
  type: v.string(),
  text,
  url: text,
  filename: text,
  state: text,
  toolCallId: text,
  output: v.optional(v.unknown()),
  errorText: text,
  approval: v.optional(v.object({ id: v.string(), approved: v.optional(v.boolean()), reason: text })),
});
const MESSAGE = v.object({ id: v.string(), role: v.string(), parts: v.array(PART) });
export const CHAT = v.object({
  id: v.string(),
  messages: v.pipe(v.array(MESSAGE), v.minLength(1)),
  trigger: text,
  messageId: text,
});

/**
 * AI SDK 6 fails on `reset-step`, which came with 7, and neither names its version in a request. So a client
 * asks for it. https://ai-sdk.dev/docs/ai-sdk-ui/stream-protocol
 */
const takesReset = (headers: Headers) => Number.parseInt(headers.get("x-ai-sdk-version") ?? "", 10) >= 7;

type Part = v.InferOutput<typeof PART>;

/** Only the last message is read. The rest is in the thread, where a client cannot change it. */
export async function uiChat(
  { id, messages, trigger, messageId }: v.InferOutput<typeof CHAT>,
  threads: Threads,
  headers: Headers,
): Promise<Response> {
  const last = messages.at(-1) as v.InferOutput<typeof MESSAGE>;
  if (last.role === "user") {
    const input = last.parts.flatMap(({ type, text = "", url = "", filename }): UserPart[] =>
      type === "text" ? [{ type, text }] : type === "file" ? [mediaOf(url, filename)] : [],
    );
    // A message that is sent again by mistake adds nothing. One that is edited or regenerated replaces its turn.
    const isRepeat = trigger === "regenerate-message" || messageId;
    const turn = isRepeat
      ? inputsOf((await threads.journal(id)).entries).findLastIndex((own) => own.id === last.id)
      : -1;
    const place = { key: isRepeat ? keyForRepeat(last.id) : last.id, ...(turn >= 0 && { rewind: turn }) };
    const run = await threads.start(id, { input, ...place, ifPaused: "decline", ifBusy: "queue" });
    return respond(run, threads.showing(id), [], headers);
  }
  const approvals = last.parts.flatMap(({ state, approval }) =>
    state === "approval-responded" && approval
      ? [[approval.id, { approved: !!approval.approved, reason: approval.reason }]]
      : [],
  );
  const answers = [...approvals, ...(await resultsIn(last.parts, id, threads))];
  if (!answers.length)
    throw invalidArgument(
      'At "messages": the last must be from the user, answer an approval, or have the output of a tool that runs in the client.',
    );
  return respond(
    await threads.resume(id, Object.fromEntries(answers)),
    threads.showing(id),
    last.parts,
    headers,
  );
}

/** The answers for the tools that the client has run. */
async function resultsIn(parts: readonly Part[], id: string, threads: Threads): Promise<[string, unknown][]> {
  const ended = parts.filter(({ state }) => state === "output-available" || state === "output-error");
  if (!ended.length) return [];
  const { entries, interrupts } = await threads.journal(id);
  const asked = interrupts.filter(({ kind }) => kind === "tool");
  const callIds = asked.length ? callIdsOf(entries, asked) : [];
  return asked.flatMap((interrupt, at): [string, unknown][] => {
    const part = ended.find(({ toolCallId }) => toolCallId === callIds[at]);
    if (!part) return [];
    return [
      [interrupt.id, part.state === "output-error" ? { toolError: part.errorText ?? "" } : part.output],
    ];
  });
}

export async function rejoinChat(id: string, threads: Threads, headers: Headers): Promise<Response> {
  const run = await threads.events(id, false);
  return run && !run.isOver ? respond(run, threads.showing(id), [], headers) : noContent();
}

async function respond(
  run: Broadcast,
  show: Show,
  shown: readonly Part[],
  headers: Headers,
): Promise<Response> {
  const refusal = await run.refusal();
  if (refusal) return errorResponse(refusal);
  async function* events() {
    for await (const event of run.from(0)) yield (await show(event)) as RunEvent<AgentResult>;
  }
  async function* frames() {
    for await (const chunk of chunksOf(events(), shown, takesReset(headers))) yield frame(chunk);
    yield DONE;
  }
  return sseResponse(frames(), { "x-vercel-ai-ui-message-stream": "v1" });
}

/** `shown` are the parts of the message that these chunks continue. */
async function* chunksOf(
  events: AsyncIterable<RunEvent<AgentResult>>,
  shown: readonly Part[],
  canReset: boolean,
) {
  const follower = new ThreadFollower();
  const announced = new Set(shown.map(({ toolCallId }) => toolCallId));
  const declined = new Set(
    shown.filter(({ approval }) => approval?.approved === false).map(({ toolCallId }) => toolCallId),
  );
  let open: { kind: string; id: string } | undefined;
  let [hasSteps, parts] = [false, 0];

  function* close() {
    if (open) yield { type: `${open.kind}-end`, id: open.id };
    open = undefined;
  }
  function* say(kind: string, delta: string) {
    if (open?.kind !== kind) {
      yield* close();
      open = { kind, id: `${parts++}` };
      yield { type: `${kind}-start`, id: open.id };
    }
    yield { type: `${kind}-delta`, id: open.id, delta };
  }
  function* announce(toolCallId: string, toolName: string, input: unknown) {
    if (!announced.has(toolCallId)) yield { type: "tool-input-available", toolCallId, toolName, input };
    announced.add(toolCallId);
  }
  function* chunksFor(change: ViewChange) {
    if (change.type === "text" || change.type === "thinking")
      return yield* say(change.type === "text" ? "text" : "reasoning", change.text);
    yield* close();
    if (change.type === "withdrawn" && change.cause !== "unfinished") {
      if (canReset) yield { type: "reset-step" };
      else if (change.message.parts.some(({ type }) => type === "text"))
        yield* [...say("text", WITHDRAWN[change.cause]), ...close()];
    } else if (change.type === "call") yield* announce(change.call.id, change.call.name, change.call.args);
    else if (change.type === "call_end") {
      const { id: toolCallId, output, status } = change.call;
      if (declined.has(toolCallId)) yield { type: "tool-output-denied", toolCallId };
      else if (status === "done") yield { type: "tool-output-available", toolCallId, output };
      else yield { type: "tool-output-error", toolCallId, errorText: resultText(output) };
    }
  }

  yield { type: "start" };
  for await (const event of events) {
    // The protocol has one list of parts, so the work of subagents stays out of it.
    for (const change of follower.push(event)) if (!change.message.path) yield* chunksFor(change);
    if (event.type === "phase" && event.phase === "act" && !event.path) {
      if (hasSteps) yield { type: "finish-step" };
      hasSteps = true;
      yield { type: "start-step" };
    } else if (event.type === "interrupt" && event.kind === "approval") {
      // A subagent's call has an id that one of the root's may have too.
      const toolCallId = event.id.includes("/") ? event.id : event.value.callId;
      yield* announce(toolCallId, event.value.tool, event.value.args);
      yield { type: "tool-approval-request", approvalId: event.id, toolCallId };
    } else if (event.type === "interrupt" && event.kind === "tool") {
      if (event.id.includes("/")) yield* announce(event.id, event.value.tool, event.value.args);
    } else if (event.type === "interrupt")
      yield { type: "data-interrupt", data: { id: event.id, kind: event.kind, value: event.value } };
    else if (event.type === "error") yield { type: "error", errorText: event.message };
    else if (event.type === "stream_end") {
      const { status, reason, usage, text: answer } = event.result;
      // The run had ended before, and was found by its key.
      if (!event.seq && answer) yield* [...say("text", answer), ...close()];
      if (hasSteps) yield { type: "finish-step" };
      yield { type: "finish", messageMetadata: { status, reason, usage } };
    }
  }
}
