import { asVictorError, VictorError } from "../errors.js";
import { toJson } from "../json.js";
import { callsOf, type ReplyPart, textOf } from "../ports/message.js";
import type { Model, ModelCall, ModelReply, ModelRequest, Price, Usage } from "../ports/model.js";
import { nameOf, type Prompt } from "./context.js";
import type { TurnContext } from "./middleware.js";
import { Retries } from "./recovery.js";
import type { Turn } from "./turn.js";

/** Asks the model for its next reply, through the middleware, and stores it. */
export async function callModel(turn: Turn, prompt: Prompt): Promise<void> {
  const { scope, session, settings } = turn;
  const retries = new Retries(scope, settings.maxRetries);
  const streamed = { attempt: 0 };
  const call: ModelCall = {
    signal: scope.signal,
    conversation: scope.run.journal.thread + scope.path,
    records: scope.run.journal.store.records,
    onDelta(type, text) {
      streamed.attempt = retries.attempt;
      if (text && !scope.signal.aborted) scope.emit({ type, text, attempt: retries.attempt });
    },
    retry: (error, delayMs) => retries.spend(error, delayMs),
  };

  let answerer = settings.model;
  const send = async (request: ModelRequest, model: Model) => {
    answerer = model;
    prompt.watch(request, model);
    await scope.commit();
    return retries.around(() => attempt(model, request, call));
  };
  const wrappers = turn.middleware.flatMap((middleware) => middleware.model ?? []);
  const through = (
    index: number,
    ctx: TurnContext,
    request: ModelRequest,
    model: Model,
  ): Promise<ModelReply> =>
    wrappers[index]?.(request, { ...ctx, model }, (changed, other = model) =>
      through(index + 1, ctx, changed, other),
    ) ?? send(request, model);

  const { parts, finish, usage } = await (wrappers.length
    ? turn.hook(`model:${session.replies + 1}`, (ctx) => through(0, ctx, prompt.request(), settings.model))
    : send(prompt.request(), settings.model));

  // A reply that came whole, such as from a cache, still reaches whoever follows the stream.
  if (streamed.attempt !== retries.attempt) {
    call.onDelta("thinking", textOf(parts, "thinking"));
    call.onDelta("content", textOf(parts));
  }
  const model = nameOf(answerer);
  const kept = finish === "length" ? parts.filter(({ type }) => type !== "tool_call") : parts;
  turn.record("agent.reply", { parts: withUniqueIds(kept, turn), finish, usage, model, sent: prompt.news() });
  scope.emit({ type: "usage", usage: toJson(usage, "usage"), model });
}

async function attempt(model: Model, request: ModelRequest, call: ModelCall): Promise<ModelReply> {
  let reply: ModelReply;
  try {
    reply = await model.generate(request, call);
  } catch (error) {
    throw asVictorError(error, "model_failed", nameOf(model));
  }
  if (reply.finish !== "length" && !callsOf(reply.parts).length && !textOf(reply.parts).trim()) {
    throw new VictorError(
      "empty_reply",
      `${nameOf(model)} sent an empty reply. Check its server's log, and that the prompt fits its context.`,
      { retryable: true },
    );
  }
  return { ...reply, usage: priced(reply.usage, model.price) };
}

function priced(usage: Usage, price: Price | undefined): Usage {
  const { inputTokens, outputTokens, cachedTokens = 0 } = usage;
  if (!price) return usage;
  const { input, output, cachedInput = input } = price;
  const cost =
    ((inputTokens - cachedTokens) * input + cachedTokens * cachedInput + outputTokens * output) / 1e6;
  return { ...usage, cost: usage.cost ?? cost };
}

/** Servers omit call ids, or start again from the same one in each reply. */
function withUniqueIds(parts: readonly ReplyPart[], { session }: Turn): ReplyPart[] {
  const fresh = new Set<string>();
  return parts.map((part, index) => {
    if (part.type !== "tool_call") return part;
    const taken = (id: string) => !id || fresh.has(id) || session.callIds.has(id);
    let id = taken(part.id) ? `call_${session.replies + 1}_${index}` : part.id;
    while (taken(id)) id += "_";
    fresh.add(id);
    return { ...part, id };
  });
}
