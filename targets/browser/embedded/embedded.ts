import type { Wllama } from "@wllama/wllama/esm/wllama.js";
import { type ChatChunk, ChatDecoder } from "../../../src/adapters/providers/chat/decode.js";
import { chatEncoder } from "../../../src/adapters/providers/chat/encode.js";
import { formatIfReadable } from "../../../src/adapters/providers/format/chat-format.js";
import { bodyOf } from "../../../src/adapters/providers/history/encoded.js";
import { withFittedHistory } from "../../../src/adapters/providers/history/fit.js";
import { rulesFor } from "../../../src/adapters/providers/history/rules.js";
import { readRefusal } from "../../../src/adapters/providers/http/refusal.js";
import { schemaAdapter } from "../../../src/adapters/providers/local/adapt-schema.js";
import { constrainedCalls } from "../../../src/adapters/providers/local/constrained-calls.js";
import { thinkingByTemplate } from "../../../src/adapters/providers/local/openai-style.js";
import { LLAMACPP_SAMPLING, samplingFields } from "../../../src/adapters/providers/sampling.js";
import type { Markup } from "../../../src/adapters/providers/text/markup.js";
import { promptedTools } from "../../../src/adapters/providers/text/prompted-tools.js";
import { ReplyReader } from "../../../src/adapters/providers/text/reply-reader.js";
import { keyedQueue, untilAborted } from "../../../src/core/async.js";
import { checkCounts, invalidArgument, messageOf, VictorError } from "../../../src/core/errors.js";
import { checkOptions } from "../../../src/core/options.js";
import type { Model } from "../../../src/core/ports/model.js";
import { loadEngine } from "./engine.js";
import type { EmbeddedOptions } from "./options.js";

const PROVIDER = "embedded";

/**
 * The model that `embedded()` returns. It runs in this browser, and you can choose when it is loaded and
 * freed.
 */
export interface EmbeddedModel extends Model {
  /** Downloads the model if need be and loads it, ahead of the first call. */
  load(options?: { signal?: AbortSignal }): Promise<void>;
  /** Frees the model's memory once the calls so far have ended. A later call loads it again. */
  close(): Promise<void>;
}

/**
 * A model that llama.cpp runs in this browser, as WebAssembly. The first call downloads the GGUF file at
 * `url`, unless the browser has it from an earlier visit, and loads it. It answers one call at a time.
 */
export function embedded(url: string, options: EmbeddedOptions): EmbeddedModel {
  const id = typeof url === "string" ? /([^/]+)\.gguf$/.exec(url.replace(/\?.*/, ""))?.[1] : undefined;
  if (!id) throw invalidArgument('embedded needs the URL of a .gguf file, such as "/models/small.gguf".');
  checkOptions("embedded()", options, ["wasmURL", "contextWindow", "threads", "template", "onProgress"]);
  if (!options?.wasmURL) {
    throw invalidArgument('embedded needs wasmURL: where you serve "@wllama/wllama/esm/wasm/wllama.wasm".');
  }
  const { contextWindow = 4096 } = options;
  checkCounts(1, { contextWindow, threads: options.threads });
  const queue = keyedQueue();
  let loaded: { engine: Wllama; model: Model } | undefined;

  const withModel = <T>(signal: AbortSignal | undefined, work: (model: Model) => Promise<T>) => {
    const result = queue(id, async () => {
      signal?.throwIfAborted();
      if (!loaded) {
        const engine = await loadEngine(url, { ...options, contextWindow }, signal);
        const format = formatIfReadable(options.template ?? engine.getChatTemplate());
        const model = chatModel(engine, id, format?.markup);
        loaded = { engine, model: constrainedCalls(format?.hasTools ? model : promptedTools(model)) };
      }
      return work(loaded.model);
    });
    return untilAborted(result, signal);
  };

  return {
    provider: PROVIDER,
    id,
    contextWindow,
    slots: 1,
    local: true,
    cache: "kv",
    generate: (request, call) => withModel(call.signal, (model) => model.generate(request, call)),
    load: ({ signal } = {}) => withModel(signal, async () => {}),
    close: () =>
      queue(id, async () => {
        const engine = loaded?.engine;
        loaded = undefined;
        await engine?.exit();
      }),
  };
}

/** The engine is llama.cpp's server without HTTP, so it takes and gives Chat Completions. */
function chatModel(engine: Wllama, id: string, markup: Markup | undefined): Model {
  const [owner, rules] = [{ provider: PROVIDER, id }, rulesFor(id)];
  const encode = chatEncoder(owner, rules);
  const adapted = schemaAdapter();
  return {
    ...owner,
    generate: withFittedHistory(owner, rules, async (request, { signal, onDelta }) => {
      const decoder = new ChatDecoder(owner, new ReplyReader(request, onDelta, { markup }));
      const body = JSON.parse(
        bodyOf({
          ...encode(adapted(request)),
          ...samplingFields(PROVIDER, request, LLAMACPP_SAMPLING),
          ...thinkingByTemplate(request, id),
        }),
      );
      const onData = (chunk: ChatChunk) => decoder.push(chunk);
      try {
        await engine.createChatCompletion({ ...body, abortSignal: signal, onData });
      } catch (cause) {
        signal.throwIfAborted();
        if (cause instanceof VictorError) throw cause;
        const { code, said, advice } = readRefusal(messageOf(cause), 400, { name: PROVIDER });
        throw new VictorError(code, `${id} failed: ${said}. ${advice}`.trim(), { cause });
      }
      return decoder.end();
    }),
  };
}
