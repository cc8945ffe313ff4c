import { withAbort } from "../async.js";
import { asVictorError, VictorError } from "../errors.js";
import { callsOf, type ReplyPart, textOf } from "../ports/message.js";
import {
  type Model,
  type ModelCall,
  type ModelReply,
  type ModelRequest,
  type Price,
  sumUsage,
  type Usage,
} from "../ports/model.js";
import { after } from "../time.js";

/** A model's name as replies and errors give it: `provider:id`. */
export function nameOf({ provider, id }: Model): string {
  return `${provider}:${id}`;
}

/**
 * Calls a model once, with no retries. Use it in a model wrapper in place of `model.generate`. It refuses to
 * send local-only data to a remote model, keeps to the time limit, throws if the reply is empty, and adds the
 * model's name and the cost to the reply.
 */
export async function attempt(model: Model, request: ModelRequest, call: ModelCall): Promise<ModelReply> {
  const name = nameOf(model);
  if (call.localOnly && !model.local) throw localOnlyError(name);
  let reply: ModelReply;
  try {
    reply = await generateInTime(model, request, call);
    // A server can send anything, and what is stored must be readable for good.
    if (!reply.parts.every(isWellFormed)) throw new Error("its reply has a value of the wrong type");
  } catch (error) {
    throw asVictorError(error, "model_failed", name);
  }
  if (reply.finish !== "length" && !callsOf(reply.parts).length && !textOf(reply.parts).trim()) {
    throw new VictorError(
      "empty_reply",
      `${name} sent an empty reply. Check its server's log, and that the prompt fits its context.`,
      { retryable: true },
    );
  }
  const usage = sumUsage([reply.usage]);
  return {
    model: name,
    ...reply,
    // A missing id is no fault, since the loop numbers such calls.
    parts: reply.parts.map((part) => (part.type === "tool_call" ? { ...part, id: part.id ?? "" } : part)),
    usage: model.price ? { ...usage, cost: usage.cost ?? costOf(usage, model.price) } : usage,
  };
}

/** The limit is on the innermost try, so that a fallback can go on to its next model. */
function generateInTime(model: Model, request: ModelRequest, call: ModelCall): Promise<ModelReply> {
  if (!call.timeLimit) return model.generate(request, call);
  const { ms, release: releaseOuter } = call.timeLimit;
  releaseOuter?.();
  return withAbort([call.signal], (controller) => {
    let release: () => void;
    return new Promise<ModelReply>((resolve, reject) => {
      release = after(ms, () => {
        const advice = "If it is only slow, raise the agent's modelTimeoutMs.";
        const error = new VictorError(
          "timeout",
          `${nameOf(model)} had not finished after ${ms} ms. ${advice}`,
        );
        reject(error);
        controller.abort(error);
      });
      const { signal } = controller;
      const onDelta: ModelCall["onDelta"] = (type, text) => void (signal.aborted || call.onDelta(type, text));
      const onCallDelta: ModelCall["onCallDelta"] = (delta) =>
        void (signal.aborted || call.onCallDelta?.(delta));
      const limited = { ...call, signal, onDelta, onCallDelta, timeLimit: { ms, release } };
      Promise.resolve(model.generate(request, limited)).then(resolve, reject);
    }).finally(() => release());
  });
}

function isWellFormed(part: ReplyPart): boolean {
  const texts = part.type === "tool_call" ? [part.id ?? "", part.name, part.arguments] : [part.text];
  return texts.every((text) => typeof text === "string");
}

/** The error for local-only data that would reach the remote model or embedder called `name`. */
export function localOnlyError(name: string): VictorError {
  return new VictorError(
    "local_only",
    `The thread has local-only data, and ${name} is remote. Use a local model.`,
  );
}

/** Works out what the tokens in `usage` cost at a model's price, in US dollars. */
export function costOf(
  usage: Usage,
  { input, output, cachedInput = input, cacheWrite = input }: Price,
): number {
  const { inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0 } = usage;
  const cacheCost = cachedTokens * (cachedInput - input) + cacheWriteTokens * (cacheWrite - input);
  return (inputTokens * input + cacheCost + outputTokens * output) / 1e6;
}

/**
 * For a model wrapper that wants to ask again. If the call has a retry left, this uses it, withdraws the text
 * that was streamed so far, and resolves with true. Otherwise it resolves with false.
 */
export function mayRetry(call: ModelCall, reason: VictorError): Promise<boolean> {
  return call.retry(reason, 0).then(
    () => true,
    (error) => (error === reason ? false : Promise.reject(error)),
  );
}
