import type { VictorError } from "../errors.js";
import type { JsonObject } from "../json.js";
import type { Message, ReplyPart } from "./message.js";
import type { Records, Store } from "./store.js";

/** A tool as the model is told of it. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly parameters: JsonObject;
}

export type Thinking = boolean | "low" | "medium" | "high";

/** Messages are frozen and keep their identity within a run, so their encoding can be cached. */
export interface ModelRequest {
  readonly system?: string;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolSpec[];
  /** A JSON Schema that the reply's text must match. The tools stay in the prompt, but none may be called. */
  readonly output?: JsonObject;
  readonly temperature?: number;
  readonly maxOutputTokens?: number;
  readonly thinking?: Thinking;
  /** From middleware that has just rewritten earlier messages: the cause that `prefix_reset` will name. */
  readonly resetBy?: string;
}

/** Tokens read from a cache or written to it are part of `inputTokens`, and reasoning tokens of `outputTokens`. Absent means unknown. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  /** In US dollars. */
  cost?: number;
}

export interface ModelReply {
  readonly parts: readonly ReplyPart[];
  /** `length` if a token limit cut the reply off. Its calls are then dropped. `denied` if a policy withheld it. */
  readonly finish: "stop" | "length" | "denied";
  readonly usage: Usage;
  /** From a wrapper: the `provider:id` of the model that answered. */
  readonly model?: string;
}

/** What a model is given beside the request: who asks, and how to stream and try again. */
export interface ModelCall {
  readonly signal: AbortSignal;
  /** Names the conversation, for a model that keeps a cache for each. */
  readonly conversation: string;
  /** Set by `agent.warm()`. The cache that this call fills is meant for whichever new thread comes next. */
  readonly isWarmUp?: boolean;
  /** The run's own. */
  readonly metadata?: unknown;
  /** Whether the thread holds data that must not reach a remote model. */
  readonly localOnly?: boolean;
  /** The run's thread, and its owner if it has one. */
  readonly thread?: string;
  readonly owner?: string;
  /** The records that the store's threads share, where a model can note what should outlive the process. */
  readonly records?: Records;
  /** @internal For noting the copies that a model keeps of the thread. */
  readonly store?: Store;
  /** @internal How long one try may take. A try within it calls `release`, and takes the limit over. */
  readonly timeLimit?: { readonly ms: number; release?(): void };
  /** Calls `listener` with the stored text, if this reply passes every check and ends the turn. */
  onAccepted?(listener: (answer: string) => Promise<void>): void;
  /** Reports text as it arrives. */
  onDelta(type: "content" | "thinking", text: string): void;
  /**
   * For wrappers that try again: withdraws the deltas so far and waits `delayMs`. It draws on the one
   * retry allowance of the call, and throws `error` when that is spent.
   */
  retry(error: VictorError, delayMs: number): Promise<void>;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

export interface Model {
  readonly provider: string;
  readonly id: string;
  readonly contextWindow?: number;
  /** How many requests its server works on at once. */
  readonly slots?: number;
  readonly price?: Price;
  /** Whether it may be given local-only data. A wrapper that says so must keep that from its remote models. */
  readonly local?: boolean;
  /** `kv` if it runs on the user's own hardware, where a stable prefix saves time. `prompt` if a vendor bills it at a lower price. */
  readonly cache?: "kv" | "prompt";
  /** Learns `contextWindow` and `slots` ahead of the first request, loading the model if it runs here. */
  load?(options?: { signal?: AbortSignal }): Promise<void>;
  /** Finishes what it does in the background, and frees what it holds. It can be used again. */
  close?(): Promise<void>;
  /** Makes one attempt. Resolves only with a reply that was received to its end. */
  generate(request: ModelRequest, call: ModelCall): Promise<ModelReply>;
}

/** Adds up every count. One that no call reported as a number of 0 or more stays absent. */
export function sumUsage(usages: Iterable<Usage>): Usage {
  const total: Usage = { inputTokens: 0, outputTokens: 0 };
  for (const usage of usages) {
    for (const [name, count] of Object.entries(usage) as [keyof Usage, number][]) {
      if (Number.isFinite(count) && count >= 0) total[name] = (total[name] ?? 0) + count;
    }
  }
  return total;
}

/** `model` with another `generate`. What it learns later, such as its window, still shows through. */
export function wrapModel(model: Model, generate: Model["generate"]): Model {
  return {
    provider: model.provider,
    id: model.id,
    price: model.price,
    get local() {
      return model.local;
    },
    get cache() {
      return model.cache;
    },
    get contextWindow() {
      return model.contextWindow;
    },
    get slots() {
      return model.slots;
    },
    load: model.load?.bind(model),
    close: model.close?.bind(model),
    generate,
  };
}
