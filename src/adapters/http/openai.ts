import { Agent, type AgentResult } from "../../core/agent/agent.js";
import { jsonSchema } from "../../core/agent/json-schema.js";
import { tool } from "../../core/agent/tool.js";
import { onAbort } from "../../core/async.js";
import { digestOf } from "../../core/digest.js";
import { invalidArgument } from "../../core/errors.js";
import { createThread } from "../../core/journal/create-thread.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Interrupt } from "../../core/journal/turns.js";
import { textOf } from "../../core/ports/message.js";
import type { Usage } from "../../core/ports/model.js";
import { ulid } from "../../core/ulid.js";
import type { Offered } from "../catalog.js";
import type { Broadcast } from "./broadcast.js";
import { keepConversation, takeConversation } from "./conversations.js";
import {
  type ChatMessage,
  type Completion,
  entriesOf,
  essenceOf,
  inputOf,
  partsOf,
} from "./openai-request.js";
import { errorResponse } from "./protocol.js";
import { DONE, frame, sseResponse } from "./sse.js";
import type { Threads } from "./threads.js";

export const COMPLETION_PREFIX = "chatcmpl-";

const FINISH_REASONS: Record<string, string> = { denied: "content_filter" };

type ClientCall = { clientCall: { name: string; arguments: string } };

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
  const { thread, run, usedBefore } = await begin(request, threads, target, keyOf);

  const head = { id: `chatcmpl-${ulid()}`, created: Math.floor(Date.now() / 1000), model: target.name };
  const cancel = () => threads.abandon(thread);
  /** `content` is all the text that the client has been sent. */
  async function conclude(result: AgentResult, content: string) {
    const calls = await clientCallsIn(thread, result.interrupts);
    const waits = result.status === "paused" && !calls.length;
    const notice = waits
      ? `${content && "\n\n"}[This waits for an approval in thread ${thread}. A new message declines it.]`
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
    if (end.type !== "stream_end") return failureOf(run, errorResponse(end as never));
    const { message, finish_reason, usage, victor } = await conclude(end.result, answerOf(end.result));
    return Response.json({
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason, logprobs: null }],
      usage,
      victor,
    });
  }

  const refusal = await run.refusal();
  if (refusal) return errorResponse(refusal);
  const chunk = (delta: object, finish_reason: string | null = null, more?: object) =>
    frame({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason }],
      ...more,
    });
  async function* frames() {
    let [content, gap] = ["", ""];
    yield chunk({ role: "assistant", content: "" });
    for await (const event of run.from(0) as AsyncIterable<RunEvent<AgentResult>>) {
      if (event.parentRunId) continue;
      // The protocol cannot take text back, so another reply or another try is a new paragraph.
      if (event.type === "usage" || event.type === "retry") gap = content && "\n\n";
      if (event.type === "thinking") yield chunk({ reasoning_content: event.text });
      if (event.type === "error") {
        if (!run.isOver) cancel(); // the client fell too far behind, and the protocol has no way back in
        yield frame({ error: { code: event.code, message: event.message } });
      }
      if (event.type === "content" && !isTyped(request)) {
        yield chunk({ content: gap + event.text });
        [content, gap] = [content + gap + event.text, ""];
      }
      if (event.type !== "stream_end") continue;
      // A typed answer is sent once it is valid, since a client parses all that it gets.
      if (isTyped(request)) {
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

const isTyped = ({ response_format: format }: Completion) => !!format && format.type !== "text";

const answerOf = ({ text, output }: AgentResult) => (output === undefined ? text : JSON.stringify(output));

/** Clients send a request again after a 5xx, which would begin a new thread. Once a tool has run, they get a 424. */
async function failureOf(run: Broadcast, response: Response): Promise<Response> {
  for await (const event of run.from(0))
    if (event.type === "tool_result" || (event.type === "error" && event.code === "events_lost"))
      return new Response(response.body, { status: 424, headers: response.headers });
  return response;
}

async function begin(
  request: Completion,
  threads: Threads,
  target: Offered,
  keyOf: (messages: readonly ChatMessage[]) => Promise<string>,
): Promise<{ thread: string; run: Broadcast; usedBefore?: Usage }> {
  const { messages, response_format: format } = request;
  const { store } = threads.catalog;
  const replied = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const [past, news] = [messages.slice(0, replied), messages.slice(replied)];
  if (!news.length) throw invalidArgument('At "messages": the last must be from the user or a tool.');
  const agent = variantOf(target.runnable as Agent, request);

  const taken = past.length
    ? await takeConversation(store, threads.storedId(""), await keyOf(past))
    : undefined;
  const known = taken && (await threads.exists(taken)) && (await threads.targetOf(taken)) === target && taken;
  const thread = known || COMPLETION_PREFIX + ulid();
  if (thread === known && news.every(({ role }) => role === "tool")) {
    const { interrupts, usage: usedBefore } = await agent.state(threads.storedId(thread));
    const pending = await clientCallsIn(thread, interrupts);
    const answers = news.map((message) => {
      const asked = pending.find(({ call }) => call.id === message.tool_call_id);
      if (!asked)
        throw invalidArgument(
          `At "messages": no call waits with the tool_call_id "${message.tool_call_id}".`,
        );
      return [asked.interrupt, textOf(partsOf(message))];
    });
    return { thread, run: await threads.resume(thread, Object.fromEntries(answers), { agent }), usedBefore };
  }

  // A policy must see whatever the client wrote, and it sees only an input.
  const isGuarded = agent.options.use?.some(({ guard }) => guard);
  const isNew = thread !== known && past.length > 0;
  if (isNew && !isGuarded) {
    await threads.checkRun(thread, target);
    await createThread(store, threads.storedId(thread), entriesOf(past));
  }
  const input = inputOf(isNew && isGuarded ? messages.map(labelled) : news);
  const output = isTyped(request) ? jsonSchema(format?.json_schema?.schema ?? { type: "object" }) : undefined;
  return {
    thread,
    run: await threads.start(thread, { input, output, ifPaused: "decline" }, target, { agent }),
  };
}

const labelled = (message: ChatMessage): ChatMessage =>
  message.role === "assistant"
    ? { ...message, content: `[You replied]\n${textOf(partsOf(message))}\n[End of your reply]` }
    : message;

function variantOf(
  agent: Agent,
  { tools, temperature, max_tokens, max_completion_tokens }: Completion,
): Agent {
  const { options, store } = agent;
  const clients = (tools ?? []).map(
    ({ function: { name, description = "", parameters = { type: "object" } } }) =>
      tool({
        name,
        description,
        // The client checks the arguments. A pattern of its choice must not run here.
        input: jsonSchema(parameters, jsonSchema({})),
        effects: ["read"],
        execute: (args, ctx) => ctx.interrupt({ clientCall: { name, arguments: JSON.stringify(args) } }),
      }),
  );
  const wanted = max_completion_tokens ?? max_tokens;
  return new Agent({
    ...options,
    store,
    tools: [...agent.tools, ...clients],
    temperature: temperature ?? options.temperature,
    maxOutputTokens: wanted ? Math.min(wanted, options.maxOutputTokens ?? wanted) : options.maxOutputTokens,
  });
}

async function clientCallsIn(thread: string, interrupts: readonly Interrupt[]) {
  const asked = interrupts.filter(
    ({ kind, value }) => !kind && (value as Partial<ClientCall> | null)?.clientCall,
  );
  return Promise.all(
    asked.map(async ({ id, value }) => ({
      interrupt: id,
      call: {
        id: `call_${(await digestOf([thread, id])).replace(/\W/g, "")}`,
        type: "function",
        function: (value as ClientCall).clientCall,
      },
    })),
  );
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
