import { ulid } from "ulid";
import type { Agent, AgentResult } from "../../core/agent/agent.js";
import type { Middleware } from "../../core/agent/middleware.js";
import { onAbort } from "../../core/async.js";
import { digestOf } from "../../core/digest.js";
import { VictorError } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Usage } from "../../core/ports/model.js";
import { after } from "../../core/time.js";
import { ThreadFollower } from "../../core/view/fold.js";
import { describeWaits } from "../../core/view/prompts.js";
import type { Broadcast } from "./broadcast.js";
import { keepConversation } from "./conversations.js";
import { errorBodyOf, failureResponse } from "./openai-failure.js";
import { type ChatMessage, type Completion, essenceOf, schemaOf } from "./openai-request.js";
import { begin, isOwnTool } from "./openai-run.js";
import { choiceOf, clientCallsIn } from "./openai-tools.js";
import { DONE, frame, sseResponse } from "./sse.js";
import type { Threads } from "./threads.js";

/** How long a stream's status waits for the model to begin. Proxies drop a request that stays silent. */
const STATUS_WAIT_MS = 15_000;
const FINISH_REASONS: Record<string, string> = { denied: "content_filter" };

export function listModels({ catalog }: Threads) {
  const agents = catalog.all.filter(({ kind }) => kind === "agents");
  return {
    object: "list",
    data: agents.map(({ name }) => ({ id: name, object: "model", created: 0, owned_by: "victor-edge" })),
  };
}

/** The agent runs its own tools here. A call of one of the client's pauses the run, until the client sends its result. */
export async function completions(
  request: Completion,
  threads: Threads,
  left: AbortSignal,
): Promise<Response> {
  const { catalog } = threads;
  const agents = catalog.all.filter(({ kind }) => kind === "agents");
  // Many clients insist on a model's name of their own.
  const target = catalog.find("agents", agents.length === 1 ? undefined : request.model);
  const keyOf = async (messages: readonly ChatMessage[]) =>
    digestOf([threads.storedId(""), target.name, messages.map(essenceOf)]);
  // An error's event does not say whether, or when, to try again.
  let modelError: VictorError | undefined;
  const watcher: Middleware = {
    model: (asked, _, next) =>
      next(asked).catch((error: unknown) => {
        if (error instanceof VictorError) modelError = error;
        throw error;
      }),
  };
  const { thread, run, usedBefore, hasActed } = await begin(request, threads, target, keyOf, watcher);
  const fail = async (end: RunEvent & { type: "error" }) =>
    failureResponse(
      modelError?.code === end.code ? modelError : end,
      hasActed || (await ranOwnTool(run, target.runnable as Agent)),
    );

  const head = { id: `chatcmpl-${ulid()}`, created: Math.floor(Date.now() / 1000), model: target.name };
  const cancel = () => threads.abandon(thread);
  /** `content` is all the text that the client has been sent. */
  async function conclude(result: AgentResult, content: string) {
    const asked = await clientCallsIn(thread, result.interrupts);
    // The others stay open, and each comes in answer to the result before it.
    const calls = request.parallel_tool_calls === false ? asked.slice(0, 1) : asked;
    const waits = result.status === "paused" && !calls.length;
    const notice = waits
      ? `${content && "\n\n"}[This waits for ${result.interrupts.length ? "an approval" : describeWaits(result.waits)} in thread ${thread}. A new message declines it.]`
      : "";
    const tool_calls = calls.length ? calls.map(({ call }) => call) : undefined;
    const message = { role: "assistant" as const, content: content + notice, tool_calls };
    const key = await keyOf([...request.messages, message]);
    // A slow client may come to the end after the thread was deleted.
    if (await threads.exists(thread))
      await keepConversation(catalog.store, threads.storedId(""), key, thread);
    const finish_reason = tool_calls
      ? "tool_calls"
      : result.reason
        ? (FINISH_REASONS[result.reason] ?? "length")
        : "stop";
    const { status, reason } = result;
    const interrupts = await threads.shown(thread, result.interrupts);
    return {
      message,
      notice,
      finish_reason,
      usage: usageOf(result.usage, usedBefore),
      victor: { thread, status, reason, interrupts },
    };
  }

  if (!request.stream) {
    const unsubscribe = onAbort(left, cancel);
    const end = (await run.ended.finally(unsubscribe)) as RunEvent<AgentResult>;
    if (end.type !== "stream_end") return fail(end as never);
    const { message, finish_reason, usage, victor } = await conclude(end.result, answerOf(end.result));
    return Response.json({
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason, logprobs: null }],
      usage,
      victor,
    });
  }

  const first = await firstOutcomeOf(run).finally(onAbort(left, cancel));
  if (first?.type === "error") return fail(first);
  // An answer that may yet be sent back to the model is held, since a client acts on all that it gets.
  const isHeld = !!(schemaOf(request) ?? choiceOf(request).required);
  const chunk = (delta: object, finish_reason: string | null = null, more?: object) =>
    frame({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason }],
      ...more,
    });
  async function* frames() {
    const follower = new ThreadFollower();
    let [content, gap] = ["", ""];
    yield chunk({ role: "assistant", content: "" });
    for await (const event of run.from(0) as AsyncIterable<RunEvent<AgentResult>>) {
      for (const change of follower.push(event)) {
        if (change.message.path) continue;
        // The protocol cannot take text back, so another reply or another try is a new paragraph.
        if (change.type === "reply_end" || change.type === "withdrawn") gap = content && "\n\n";
        if (change.type === "thinking") yield chunk({ reasoning_content: change.text });
        if (change.type === "text" && !isHeld) {
          yield chunk({ content: gap + change.text });
          [content, gap] = [content + gap + change.text, ""];
        }
      }
      if (event.type === "error") {
        if (!run.isOver) cancel(); // the client fell too far behind, and the protocol has no way back in
        yield frame(errorBodyOf(event));
      }
      if (event.type !== "stream_end") continue;
      if (isHeld) {
        content = answerOf(event.result);
        yield chunk({ content });
      }
      const { message, notice, finish_reason, usage, victor } = await conclude(event.result, content);
      const tool_calls = message.tool_calls?.map((call, index) => ({ index, ...call }));
      yield chunk({ content: notice || undefined, tool_calls }, finish_reason, { victor });
      if (request.stream_options?.include_usage) yield chunk({}, null, { choices: [], usage });
    }
    yield DONE;
  }
  return sseResponse(frames(), {}, cancel);
}

const answerOf = ({ text, output }: AgentResult) => (output === undefined ? text : JSON.stringify(output));

/** The run's first output or its end, or nothing if that takes long. A failure until then can still have a status. */
function firstOutcomeOf(run: Broadcast): Promise<RunEvent | undefined> {
  const isOutcome = ({ type }: RunEvent) =>
    ["content", "thinking", "usage", "stream_end", "error"].includes(type);
  async function find() {
    for await (const event of run.from(0)) if (isOutcome(event)) return event;
    return undefined;
  }
  return new Promise((resolve) => {
    const cancel = after(STATUS_WAIT_MS, () => resolve(undefined));
    void find().then(resolve).finally(cancel);
  });
}

async function ranOwnTool(run: Broadcast, agent: Agent): Promise<boolean> {
  for await (const event of run.from(0)) {
    if (event.type === "tool_result" && (event.parentRunId || isOwnTool(agent, event.name))) return true;
    if (event.type === "error" && event.code === "events_lost") return true;
  }
  return false;
}

/** A turn's usage counts from its start, and a client's tool loop spreads one turn over several requests. */
function usageOf(turn: Usage, before?: Usage) {
  const since = (count: keyof Usage) => (turn[count] ?? 0) - (before?.[count] ?? 0);
  const [inputTokens, outputTokens] = [since("inputTokens"), since("outputTokens")];
  const details = turn.cachedTokens === undefined ? undefined : { cached_tokens: since("cachedTokens") };
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    prompt_tokens_details: details,
  };
}
