import { keyedQueue, untilAborted } from "../../../src/core/async.js";
import { checkCounts } from "../../../src/core/errors.js";
import type { Model } from "../../../src/core/ports/model.js";
import { pullDefaultModel } from "../models/default.js";
import { type PullOptions, pullModel } from "../models/index.js";
import { locate } from "../models/names.js";
import type { ChatOptions } from "./chat.js";
import { loadEngine } from "./engine.js";
import { Runtime, type RuntimeOptions } from "./runtime.js";

export interface EmbeddedOptions extends RuntimeOptions, ChatOptions, Omit<PullOptions, "signal"> {}

export interface EmbeddedModel extends Model {
  /** Frees the model's memory once the calls so far have ended. A later call loads it again. */
  close(): Promise<void>;
}

/**
 * A model that llama.cpp runs in this process. `name` is from the catalogue, the path of a GGUF file, or
 * `hf:owner/repository/file.gguf`. The first call downloads the model if need be, and loads it. Calls
 * take turns.
 */
export function embedded(name?: string, options: EmbeddedOptions = {}): EmbeddedModel {
  checkCounts(1, { contextWindow: options.contextWindow, threads: options.threads });
  const id = name === undefined ? "default" : locate(name).name;
  const queue = keyedQueue();
  let loaded: { runtime: Runtime; model: Model } | undefined;

  async function load(signal: AbortSignal) {
    // The engine comes first, so that nobody downloads a model that cannot run.
    const [engine, { chatModel }] = await Promise.all([loadEngine(), import("./chat.js")]);
    const pulling = { ...options, signal };
    const file = await (name === undefined ? pullDefaultModel(pulling) : pullModel(name, pulling));
    const runtime = await Runtime.load(engine, file.path, options, signal);
    try {
      return { runtime, model: chatModel(runtime, file.name, options) };
    } catch (error) {
      await runtime.close();
      throw error;
    }
  }

  return {
    provider: "embedded",
    id,
    get contextWindow() {
      return loaded?.runtime.contextWindow ?? options.contextWindow;
    },
    generate(request, call) {
      const reply = queue(id, async () => {
        call.signal.throwIfAborted();
        loaded ??= await load(call.signal);
        return loaded.model.generate(request, call);
      });
      return untilAborted(reply, call.signal);
    },
    close: () =>
      queue(id, async () => {
        const runtime = loaded?.runtime;
        loaded = undefined;
        await runtime?.close();
      }),
  };
}
