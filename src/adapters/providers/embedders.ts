import * as v from "valibot";
import { untilAborted, withTimeLimit } from "../../core/async.js";
import { asVictorError, checkCounts, invalidArgument, VictorError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { checkTexts, type Embedder, type Prefixes, withPrefix } from "../../core/ports/embedder.js";
import type { WorkersAiBinding } from "./cloud/workers-ai.js";
import { answerFrom, endpoint, IDLE_TIMEOUT_MS, isLoopback, urlOf } from "./http/endpoint.js";
import { ollamaServer } from "./local/ollama.js";
import { isOnThisMachine, rootsOf, urlAt } from "./local/server.js";
import { CONNECTION_OPTIONS, type ConnectionOptions, type Vendor } from "./options.js";

/** The options of the embedders that call a server, such as `ollamaEmbedder()`. */
export interface EndpointEmbedderOptions extends ConnectionOptions {
  /** The words to put before each query and each document, for a model that expects them. */
  prefixes?: Prefixes;
  /** Whether it may be given local-only data. By default it may if its server is on the loopback. */
  local?: boolean;
  /** How many texts go in one request. The default is 32. */
  batchSize?: number;
  /**
   * A text with more characters than this is cut. The default, 8,000, fits OpenAI's models. Lower it for a
   * server that refuses long texts.
   */
  maxChars?: number;
  /**
   * How many tokens the model reads, so that an index can split longer texts. The default is a fifth of
   * `maxChars`. Above 1,600, it raises the default of `maxChars` to match.
   */
  maxTokens?: number;
  /** Asks for vectors of this length, from a model that can shorten them. */
  dimensions?: number;
  /** More fields for the request's body. */
  providerOptions?: JsonObject;
}

/** English has about four, so a text of `maxTokens` stays within `maxChars`. */
const CHARS_A_TOKEN = 5;

type Send = (texts: string[], signal?: AbortSignal) => Promise<unknown>;
type Vectors = v.GenericSchema<unknown, number[][]>;

const optionNames = () =>
  [
    ...CONNECTION_OPTIONS,
    "prefixes",
    "local",
    "batchSize",
    "maxChars",
    "maxTokens",
    "dimensions",
    "providerOptions",
  ] as const;

const vectorSchema = () => v.array(v.number());

/** An embedding model on Ollama, such as `nomic-embed-text`. */
export function ollamaEmbedder(model: string, options: EndpointEmbedderOptions = {}): Embedder {
  checkOptions("ollamaEmbedder()", options, optionNames());
  const vendor = { ...ollamaServer, whenModelMissing: `Run \`ollama pull ${model}\`.` };
  const url = urlAt(rootsOf(ollamaServer, options.baseURL)[0] as string, "/api/embed");
  const send = posting(vendor, url, options, (input) => ({ model, input, dimensions: options.dimensions }));
  const reply = v.pipe(
    v.object({ embeddings: v.array(vectorSchema()) }),
    v.transform(({ embeddings }) => embeddings),
  );
  return inBatches(
    `ollama:${model.replace(/:latest$/, "")}`,
    { local: isOnThisMachine(url.href, model), ...options },
    send,
    reply,
  );
}

/** A model behind OpenAI's `/embeddings`, which llama.cpp, LM Studio, vLLM and many clouds speak. */
export function openaiCompatibleEmbedder(
  model: string,
  options: EndpointEmbedderOptions & { baseURL: string },
): Embedder {
  checkOptions("openaiCompatibleEmbedder()", options, optionNames());
  const url = urlOf(options?.baseURL, "/embeddings");
  const send = posting({ name: "openai-compatible" }, url, options, (input) => ({
    model,
    input,
    dimensions: options.dimensions,
  }));
  const reply = v.pipe(
    v.object({ data: v.array(v.object({ index: v.optional(v.number(), 0), embedding: vectorSchema() })) }),
    v.transform(({ data }) => data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding)),
  );
  return inBatches(model, { local: isLoopback(url), ...options }, send, reply);
}

/** A model on Cloudflare Workers AI, through a Worker's `binding` or, with `accountId` and `apiKey`, over HTTP. */
export function workersAiEmbedder(
  model: string,
  options: EndpointEmbedderOptions & { binding?: WorkersAiBinding; accountId?: string },
): Embedder {
  checkOptions("workersAiEmbedder()", options, [...optionNames(), "binding", "accountId"]);
  const { binding, accountId } = options ?? {};
  if (!binding && !accountId)
    throw invalidArgument("workersAiEmbedder needs `binding`, such as env.AI, or `accountId` and `apiKey`.");
  const {
    baseURL = `https://api.cloudflare.com/client/v4/accounts/${encodeURIComponent(accountId ?? "")}/ai`,
  } = options;
  const send: Send = binding
    ? running(binding, model, options)
    : posting({ name: "workers-ai" }, urlOf(baseURL, `/run/${model}`), options, (text) => ({ text }));
  const reply = v.pipe(
    v.object({ result: v.object({ data: v.array(vectorSchema()) }) }),
    v.transform(({ result }) => result.data),
  );
  return inBatches(`workers-ai:${model}`, options, send, reply);
}

function running(binding: WorkersAiBinding, model: string, options: EndpointEmbedderOptions): Send {
  const { idleTimeoutMs = IDLE_TIMEOUT_MS, providerOptions } = options;
  checkCounts(1, { idleTimeoutMs });
  const late = () =>
    new VictorError(
      "timeout",
      `${model} gave no answer in ${idleTimeoutMs} ms. If it is slow, raise idleTimeoutMs.`,
      { retryable: true },
    );
  return (text, signal) =>
    withTimeLimit(idleTimeoutMs, late, signal, async (limited) => ({
      result: await untilAborted(binding.run(model as never, { text, ...providerOptions } as never), limited),
    }));
}

function posting(
  vendor: Vendor,
  url: URL,
  options: EndpointEmbedderOptions,
  bodyOf: (texts: string[]) => object,
): Send {
  const post = endpoint(vendor, url, options, "whole");
  return (texts, signal) => answerFrom(post, { ...bodyOf(texts), ...options.providerOptions }, signal);
}

function inBatches(id: string, options: EndpointEmbedderOptions, send: Send, reply: Vectors): Embedder {
  const { batchSize = 32, maxTokens, dimensions, prefixes } = options;
  const { maxChars = Math.max(8000, (maxTokens ?? 0) * CHARS_A_TOKEN) } = options;
  checkCounts(1, { batchSize, maxTokens, maxChars, dimensions });
  checkChoice("local", options.local, [true, false]);
  checkOptions("prefixes", prefixes, ["query", "document"]);
  // Servers refuse an empty text, and half of a surrogate pair.
  const sendable = (text: string) =>
    text
      .slice(0, maxChars)
      .replace(/\p{Cs}/gu, "")
      .trim() || ".";
  return {
    id,
    local: options.local,
    maxTokens: maxTokens ?? Math.ceil(maxChars / CHARS_A_TOKEN),
    async embed(texts, { signal, purpose } = {}) {
      checkTexts(texts);
      const vectors: Float32Array[] = [];
      for (let start = 0; start < texts.length; start += batchSize) {
        signal?.throwIfAborted();
        const batch = withPrefix(texts.slice(start, start + batchSize), prefixes, purpose).map(sendable);
        const answer = await send(batch, signal).catch((error) => {
          throw signal?.aborted ? error : asVictorError(error, "embedder_failed", id);
        });
        const { success, output } = v.safeParse(reply, answer);
        if (!success || output.length !== batch.length) {
          throw new VictorError(
            "embedder_failed",
            `${id} did not answer with ${batch.length} vectors. Check that it is an embedding model.`,
          );
        }
        for (const vector of output) vectors.push(Float32Array.from(vector));
      }
      return vectors;
    },
  };
}
