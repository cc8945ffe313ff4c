import { IdleTask } from "../../../src/adapters/providers/local/idle-task.js";
import { keyedQueue, untilAborted } from "../../../src/core/async.js";
import { checkCounts } from "../../../src/core/errors.js";
import { checkOptions } from "../../../src/core/options.js";
import type { Model } from "../../../src/core/ports/model.js";
import { eraseDue, type Keeper } from "../../../src/core/records/copies.js";
import { pullDefaultModel } from "../models/default.js";
import { type PullOptions, pullModel } from "../models/index.js";
import { locate } from "../models/names.js";
import type { ChatOptions } from "./chat.js";
import { checkpointFolder, removeCheckpoints } from "./checkpoint-files.js";
import { loadEngine } from "./engine.js";
import { Runtime, type RuntimeOptions } from "./runtime.js";

/** Says how `embedded()` runs its model, and who is told of a download's progress. */
export interface EmbeddedOptions extends RuntimeOptions, ChatOptions, Omit<PullOptions, "signal"> {}

/**
 * The model that `embedded()` returns. It runs in this process, and you can choose when it is loaded and
 * freed.
 */
export interface EmbeddedModel extends Model {
  /** Downloads the model if need be and loads it, ahead of the first call. */
  load(options?: { signal?: AbortSignal }): Promise<void>;
  /** Saves the cache and frees the model's memory once the calls so far have ended. A later call loads it again. */
  close(): Promise<void>;
}

/**
 * A model that llama.cpp runs in this process, with no server. `name` is a name from the built-in catalogue,
 * the path of a GGUF file, or `hf:owner/repository/file.gguf`. The first call downloads the model if need be,
 * and loads it. It answers one call at a time.
 */
export function embedded(name?: string, options: EmbeddedOptions = {}): EmbeddedModel {
  checkOptions("embedded()", options, [
    "contextWindow",
    "threads",
    "gpu",
    "checkpoints",
    "template",
    "onNotice",
    "onProgress",
  ]);
  checkCounts(1, { contextWindow: options.contextWindow, threads: options.threads });
  checkCounts(0, { checkpoints: options.checkpoints });
  const id = name === undefined ? "default" : locate(name).name;
  const queue = keyedQueue();
  let loaded: { runtime: Runtime; model: Model } | undefined;

  const saving = new IdleTask(() => queue(id, async () => loaded?.runtime.save()));

  const keeper: Keeper = {
    name: "embedded",
    place: queue,
    async erase(ids) {
      await loaded?.runtime.stopSaving(ids);
      // A deletion does not wait for the answer that is being written.
      queue(id, async () => loaded?.runtime.forget(ids)).catch(() => {});
      await removeCheckpoints(checkpointFolder(), ids);
    },
  };

  async function load(signal: AbortSignal) {
    // The engine comes first, so that nobody downloads a model that cannot run.
    const [engine, { chatModel }] = await Promise.all([loadEngine(), import("./chat.js")]);
    const pulling = { ...options, signal };
    const file = await (name === undefined ? pullDefaultModel(pulling) : pullModel(name, pulling));
    const runtime = await Runtime.load(engine, file.path, options, signal);
    try {
      return { runtime, model: chatModel(runtime, file.name, options, keeper) };
    } catch (error) {
      await runtime.close();
      throw error;
    }
  }

  function withModel<T>(signal: AbortSignal, work: (model: Model) => Promise<T>): Promise<T> {
    const result = queue(id, async () => {
      signal.throwIfAborted();
      loaded ??= await load(signal);
      return work(loaded.model);
    });
    return untilAborted(result, signal);
  }

  return {
    provider: "embedded",
    id,
    slots: 1,
    local: true,
    cache: "kv",
    get contextWindow() {
      return loaded?.runtime.contextWindow ?? options.contextWindow;
    },
    async load({ signal = new AbortController().signal } = {}) {
      if (!loaded) await withModel(signal, async () => {});
    },
    async generate(request, call) {
      // What cannot be erased now stays due.
      if (call.store) await eraseDue(call.store, keeper).catch(() => {});
      return withModel(call.signal, async (model) => {
        saving.cancel();
        const reply = await model.generate(request, call);
        saving.startAfter(reply);
        return reply;
      });
    },
    close: () =>
      queue(id, async () => {
        const runtime = loaded?.runtime;
        saving.cancel();
        await runtime?.save();
        loaded = undefined;
        await runtime?.close();
      }),
  };
}
