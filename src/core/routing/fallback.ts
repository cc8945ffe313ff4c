import { attempt, nameOf } from "../agent/attempt.js";
import { type ErrorCode, invalidArgument, VictorError } from "../errors.js";
import { checkOptions } from "../options.js";
import type { Model, ModelCall, ModelReply, ModelRequest, Price } from "../ports/model.js";

/** What another model would meet just the same, or should not be asked to get round. */
const FINAL: readonly ErrorCode[] = [
  "invalid_argument",
  "content_filtered",
  "model_refused",
  "budget_exceeded",
];

/** Says which failures make `fallback()` try its next model. */
export interface FallbackOptions {
  /**
   * The error codes that lead to the next model, or a function that decides. The default is all but a bad
   * argument, a refusal, a content filter and an exceeded budget.
   */
  on?: readonly ErrorCode[] | ((error: VictorError) => boolean);
}

/**
 * Makes one model of several. It tries them in order until one answers, and each request starts from the
 * first again.
 */
export function fallback(models: readonly Model[], options: FallbackOptions = {}): Model {
  checkOptions("fallback()", options, ["on"]);
  return standingFor("fallback", models, (request, call) => firstToAnswer(models, request, call, options));
}

export async function firstToAnswer(
  models: readonly Model[],
  request: ModelRequest,
  call: ModelCall,
  { on }: FallbackOptions,
): Promise<ModelReply> {
  const movesOn =
    typeof on === "function" ? on : ({ code }: VictorError) => on?.includes(code) ?? !FINAL.includes(code);
  const allowed = models.filter(({ local }) => local || !call.localOnly);
  const failures: VictorError[] = [];
  let hasStreamed = false;
  const onDelta: ModelCall["onDelta"] = (type, text) => {
    hasStreamed ||= !!text;
    call.onDelta(type, text);
  };
  const onCallDelta: ModelCall["onCallDelta"] = (delta) => {
    hasStreamed = true;
    call.onCallDelta?.(delta);
  };

  // With no model allowed, the first one's refusal says why.
  for (const model of allowed.length ? allowed : models.slice(0, 1)) {
    // Two answers are never spliced: what was streamed is withdrawn first.
    if (hasStreamed) await call.retry(failures.at(-1) as VictorError, 0);
    hasStreamed = false;
    try {
      return await attempt(model, request, { ...call, onDelta, onCallDelta });
    } catch (error) {
      call.signal.throwIfAborted();
      if (!movesOn(error as VictorError)) throw error;
      failures.push(error as VictorError);
    }
  }
  throw together(failures);
}

/** It takes the code of a failure that something can be done about, so that a retry or a compaction follows. */
function together(failures: readonly VictorError[]): VictorError {
  const chief =
    failures.find(({ retryable }) => retryable) ??
    failures.find(({ code }) => code === "context_overflow") ??
    (failures[0] as VictorError);
  if (failures.length === 1) return chief;
  const { code, retryable, retryAfterMs } = chief;
  return new VictorError(
    code,
    `No model answered.\n${failures.map(({ message }) => `- ${message}`).join("\n")}`,
    { retryable, retryAfterMs, cause: chief },
  );
}

/**
 * Returns a model's price, or `undefined` if that is not known. A model on the user's own hardware costs
 * nothing, unless it is given a price.
 */
export function priceOf({ price, cache }: Model): Price | undefined {
  return price ?? (cache === "kv" ? { input: 0, output: 0 } : undefined);
}

/** A model that answers through one of several. It has their smallest window and their highest price. */
export function standingFor(provider: string, models: readonly Model[], generate: Model["generate"]): Model {
  if (!Array.isArray(models) || !models.length || models.some((model) => !model?.generate)) {
    throw invalidArgument(
      `${provider} takes a list of models, such as ${provider}([ollama("qwen3:4b"), openai("gpt-5-mini")]).`,
    );
  }
  const prices = models.flatMap((model) => priceOf(model) ?? []);
  const highest = (rate: (price: Price) => number) => Math.max(...prices.map(rate));
  return {
    provider,
    id: models.map(nameOf).join(","),
    get local() {
      return models.some(({ local }) => local);
    },
    price:
      prices.length < models.length
        ? undefined
        : {
            input: highest(({ input }) => input),
            output: highest(({ output }) => output),
            cacheWrite: highest(({ input, cacheWrite = input }) => cacheWrite),
          },
    get contextWindow() {
      const windows = models.flatMap(({ contextWindow }) => contextWindow ?? []);
      return windows.length ? Math.min(...windows) : undefined;
    },
    get slots() {
      return models[0]?.slots;
    },
    // Only the first is loaded, since the others may never be needed, and its failure is left to the request.
    load: async (options) => models[0]?.load?.(options).catch(() => options?.signal?.throwIfAborted()),
    close: async () => void (await Promise.all(models.map((model) => model.close?.()))),
    async generate(request, call) {
      const reply = await generate(request, call);
      // Otherwise a reply from a free model would be billed at the highest price.
      return prices.length < models.length
        ? reply
        : { ...reply, usage: { ...reply.usage, cost: reply.usage.cost ?? 0 } };
    },
  };
}
