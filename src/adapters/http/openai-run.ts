// Finds the thread that a Chat Completions request continues, and starts or resumes its run.

import { ulid } from "ulid";
import { Agent } from "../../core/agent/agent.js";
import { jsonSchema } from "../../core/agent/json-schema.js";
import type { Middleware } from "../../core/agent/middleware.js";
import { describeSchema } from "../../core/agent/schema.js";
import { Session } from "../../core/agent/session.js";
import { invalidArgument } from "../../core/errors.js";
import { createThread } from "../../core/journal/create-thread.js";
import { readEntries } from "../../core/journal/lease.js";
import { canonicalJson } from "../../core/json.js";
import { textOf } from "../../core/ports/message.js";
import type { Usage } from "../../core/ports/model.js";
import type { Offered } from "../catalog.js";
import type { Broadcast } from "./broadcast.js";
import { takeConversation } from "./conversations.js";
import {
  type ChatMessage,
  type Completion,
  entriesOf,
  inputOf,
  partsOf,
  samplingAsked,
  schemaOf,
} from "./openai-request.js";
import { choiceOf, clientCallsIn, clientTool, keepingTo, onlyStoring } from "./openai-tools.js";
import type { Threads } from "./threads.js";

export const COMPLETION_PREFIX = "chatcmpl-";

interface Begun {
  thread: string;
  run: Broadcast;
  /** What the turn had used before this request. */
  usedBefore?: Usage;
  /** Whether one of the agent's own tools ran in the turn before this request. */
  hasActed?: boolean;
}

/** `watcher` is added to the agent's middleware. */
export async function begin(
  request: Completion,
  threads: Threads,
  target: Offered,
  keyOf: (messages: readonly ChatMessage[]) => Promise<string>,
  watcher: Middleware,
): Promise<Begun> {
  const { messages } = request;
  const { store } = threads.catalog;
  const replied = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const [past, news] = [messages.slice(0, replied), messages.slice(replied)];
  if (!news.length) throw invalidArgument('At "messages": the last must be from the user or a tool.');
  const own = target.runnable as Agent;
  const choice = choiceOf(request);
  const agent = variantOf(own, request, [watcher, keepingTo(choice, [])]);
  const schema = schemaOf(request);
  const output = schema && jsonSchema(schema);
  const start = (thread: string, said: readonly ChatMessage[]) =>
    threads.start(thread, { input: inputOf(said), output, ifPaused: "decline" }, target, { agent });

  const taken = past.length
    ? await takeConversation(store, threads.storedId(""), await keyOf(past))
    : undefined;
  const known = taken && (await threads.exists(taken)) && (await threads.targetOf(taken)) === target && taken;
  const thread = known || COMPLETION_PREFIX + ulid();
  if (!known) {
    // A policy must see whatever the client wrote, and it sees only an input.
    if (!past.length || own.options.use?.some(({ input }) => input))
      return { thread, run: await start(thread, messages.map(labelled)) };
    await threads.checkRun(thread, target);
    await createThread(store, threads.storedId(thread), entriesOf(past));
    return { thread, run: await start(thread, news) };
  }
  const results = news.filter(({ role }) => role === "tool");
  if (!results.length) return { thread, run: await start(thread, news) };

  const { interrupts, usage: usedBefore } = await own.state(threads.storedId(thread));
  const pending = await clientCallsIn(thread, interrupts);
  const answers = answersOf(results, pending);
  const called = [...new Set(pending.map(({ call }) => call.function.name))];
  // A client need not send its tools again with their results.
  const withdrawn = called.filter((name) => !request.tools?.some((given) => given.function.name === name));
  const resume = (use: Middleware[]) =>
    threads.resume(thread, answers, { agent: variantOf(own, request, use, withdrawn) });

  const { turn } = new Session({ path: "", entries: await readEntries(store, threads.storedId(thread)) });
  const hasActed = turn.recent.some(({ calls }) =>
    calls.some(({ name, result }) => result && isOwnTool(own, name)),
  );
  const said = news.filter(({ role }) => role !== "tool");
  const keepsFormat =
    canonicalJson(turn.output ?? null) === canonicalJson(output ? describeSchema(output, "output") : null);
  if (!said.length && keepsFormat)
    return { thread, run: await resume([watcher, keepingTo(choice, withdrawn)]), usedBefore, hasActed };

  // A turn has one input, which a policy has seen, and one format. Another of either needs a new turn.
  const storing = await resume([onlyStoring(called)]);
  if ((await storing.ended).type === "error") return { thread, run: storing, hasActed };
  const goOn: ChatMessage = {
    role: "user",
    content: output ? "Go on." : "Go on. The schema no longer applies.",
  };
  return { thread, run: await start(thread, said.length ? said : [goOn]), hasActed };
}

/** Whether the server runs this tool, and not the client. */
export function isOwnTool({ tools, options }: Agent, name: string): boolean {
  const added = options.use?.flatMap((middleware) => middleware.tools ?? []) ?? [];
  return [...tools, ...added].some((tool) => tool.name === name);
}

function answersOf(results: readonly ChatMessage[], pending: Awaited<ReturnType<typeof clientCallsIn>>) {
  const answers = results.map((message) => {
    const asked = pending.find(({ call }) => call.id === message.tool_call_id);
    if (!asked)
      throw invalidArgument(`At "messages": no call waits with the tool_call_id "${message.tool_call_id}".`);
    return [asked.interrupt, textOf(partsOf(message))] as const;
  });
  return Object.fromEntries(answers);
}

const labelled = (message: ChatMessage): ChatMessage =>
  message.role === "assistant"
    ? { ...message, content: `[You replied]\n${textOf(partsOf(message))}\n[End of your reply]` }
    : message;

function variantOf(
  agent: Agent,
  completion: Completion,
  use: readonly Middleware[],
  withdrawn: readonly string[] = [],
): Agent {
  const { tools, max_tokens, max_completion_tokens } = completion;
  const { options, store } = agent;
  const definitions = [
    ...(tools ?? []).map((given) => given.function),
    ...withdrawn.map((name) => ({ name })),
  ];
  const wanted = max_completion_tokens ?? max_tokens;
  return new Agent({
    ...options,
    store,
    tools: [...agent.tools, ...definitions.map(clientTool)],
    use: [...use, ...(options.use ?? [])],
    // How long its own tool loop goes on is for the client to decide.
    limitsEachResume: true,
    ...samplingAsked(completion),
    maxOutputTokens: wanted ? Math.min(wanted, options.maxOutputTokens ?? wanted) : options.maxOutputTokens,
  });
}
