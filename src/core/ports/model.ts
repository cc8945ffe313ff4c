import type { VictorError } from "../errors.js";
import type { JsonObject } from "../json.js";
import type { Message, ReplyPart } from "./message.js";
import type { Sampling } from "./sampling.js";
import type { Records, Store } from "./store.js";

/** What a model is told of a tool: its name, its description and the schema of its arguments. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  /** The JSON Schema of the tool's arguments. */
  readonly parameters: JsonObject;
}

/** Whether a model reasons before it answers, or how much. */
export type Thinking = boolean | "low" | "medium" | "high";

/**
 * What a model is asked: the system prompt, the messages, the tools and the settings for the reply. Messages
 * are frozen and keep their identity within a run, so a provider can cache their encoding.
 */
export interface ModelRequest extends Readonly<Sampling> {
  readonly system?: string;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolSpec[];
  /** A JSON Schema that the reply's text must match. The tools stay in the prompt, but none may be called. */
  readonly output?: JsonObject;
  readonly maxOutputTokens?: number;
  readonly thinking?: Thinking;
  /**
   * Middleware that has just rewritten earlier messages sets this to say why. It becomes the `cause` of the
   * `prefix_reset` event.
   */
  readonly resetBy?: string;
}

/** The tokens and money that model calls have used. A count that is absent is not known. */
export interface Usage {
  /** The tokens of the prompt, including those that were read from a cache or written to it. */
  inputTokens: number;
  /** The tokens that the model wrote, including its reasoning. */
  outputTokens: number;
  /** How many of the input tokens were read from a cache. */
  cachedTokens?: number;
  /** How many of the input tokens were written to a cache. */
  cacheWriteTokens?: number;
  /** How many of the output tokens were reasoning. */
  reasoningTokens?: number;
  /** In US dollars. */
  cost?: number;
}

/** A model's complete reply to one request, with why it ended and what it used. */
export interface ModelReply {
  readonly parts: readonly ReplyPart[];
  /**
   * `stop` if the model ended the reply itself. `length` if a token limit cut it off, and its calls are then
   * dropped. `denied` if a policy withheld it.
   */
  readonly finish: "stop" | "length" | "denied";
  readonly usage: Usage;
  /** From a wrapper: the `provider:id` of the model that answered. */
  readonly model?: string;
}

/** A piece of the JSON text of a call's arguments. */
export interface CallDelta {
  id: string;
  name: string;
  text: string;
}

/**
 * The second argument of a model's `generate`. It says who is asking, and has the functions with which the
 * model streams its text and tries again.
 */
export interface ModelCall {
  readonly signal: AbortSignal;
  /** Names the conversation, for a model that keeps a cache for each. */
  readonly conversation: string;
  /** Set by `agent.warm()`. The cache that this call fills is meant for whichever new thread comes next. */
  readonly isWarmUp?: boolean;
  /** The `metadata` of the run. */
  readonly metadata?: unknown;
  /** Whether the thread holds data that must not reach a remote model. */
  readonly localOnly?: boolean;
  /** The id of the run's thread. */
  readonly thread?: string;
  /** The thread's owner, if it has one. */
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
  /** Reports more of a call's arguments. A model need not: what it does not report is told with its reply. */
  onCallDelta?(delta: CallDelta): void;
  /**
   * For wrappers that try again: withdraws the deltas so far and waits `delayMs`. It draws on the one
   * retry allowance of the call, and throws `error` when that is spent.
   */
  retry(error: VictorError, delayMs: number): Promise<void>;
}

/** What a model charges, in US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** For input tokens that are read from a cache. The default is the `input` price. */
  cachedInput?: number;
  /** For input tokens that are written to a cache. The default is the `input` price. */
  cacheWrite?: number;
}

/**
 * A language model, as an agent uses it. The functions of `victor-edge/providers` make one. To connect
 * another service, write an object with `provider`, `id` and `generate`.
 */
export interface Model {
  /** The name of the service or server, such as "ollama". */
  readonly provider: string;
  /** The model's name at its provider, such as "qwen3:4b". */
  readonly id: string;
  /** How many tokens a prompt and its reply may have together, if that is known. */
  readonly contextWindow?: number;
  /** How many requests its server works on at once. */
  readonly slots?: number;
  /** What its tokens cost. It is used to work out `usage.cost`, and by budgets that limit cost. */
  readonly price?: Price;
  /** Whether it may be given local-only data. A wrapper that says so must keep that from its remote models. */
  readonly local?: boolean;
  /**
   * How the model gains from a prompt that begins as an earlier one did. `kv` means that it runs on the
   * user's own hardware, and saves time. `prompt` means that a vendor bills that part at a lower price.
   */
  readonly cache?: "kv" | "prompt";
  /** Learns `contextWindow` and `slots` ahead of the first request, loading the model if it runs here. */
  load?(options?: { signal?: AbortSignal }): Promise<void>;
  /** Finishes what it does in the background, and frees what it holds. It can be used again. */
  close?(): Promise<void>;
  /** Sends one request, with no retries. It resolves only with a reply that was received to its end. */
  generate(request: ModelRequest, call: ModelCall): Promise<ModelReply>;
}

/** Adds up the usage of several model calls. An optional count that none of them reported stays absent. */
export function sumUsage(usages: Iterable<Usage>): Usage {
  const total: Usage = { inputTokens: 0, outputTokens: 0 };
  for (const usage of usages) {
    for (const [name, count] of Object.entries(usage) as [keyof Usage, number][]) {
      if (Number.isFinite(count) && count >= 0) total[name] = (total[name] ?? 0) + count;
    }
  }
  return total;
}

/**
 * Returns a model that is like `model`, but answers with your `generate`. Use it to log or change requests
 * and replies. What `model` learns later, such as its context window, shows in the wrapper too.
 */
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
