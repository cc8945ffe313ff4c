import type { Wllama } from "@wllama/wllama/esm/wllama.js";
import { engineModel } from "../../../src/adapters/providers/engine/engine-model.js";
import { keyedQueue, untilAborted } from "../../../src/core/async.js";
import { checkCounts, invalidArgument } from "../../../src/core/errors.js";
import { checkOptions } from "../../../src/core/options.js";
import type { Model } from "../../../src/core/ports/model.js";
import { loadEngine } from "./engine.js";
import type { EmbeddedOptions } from "./options.js";
import { textEngine } from "./text-engine.js";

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
        const { engine, file } = await loadEngine(url, { ...options, contextWindow }, signal);
        try {
          loaded = { engine, model: engineModel(id, await textEngine(engine, file, options.template)) };
        } catch (error) {
          await engine.exit();
          throw error;
        }
      }
      return work(loaded.model);
    });
    return untilAborted(result, signal);
  };

  return {
    provider: "embedded",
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
