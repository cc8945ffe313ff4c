import { localOnlyError, nameOf } from "../../../core/agent/attempt.js";
import { checkCounts, invalidArgument, type VictorError } from "../../../core/errors.js";
import type { Model, ModelCall, ModelRequest } from "../../../core/ports/model.js";
import { checkTraits, type ProviderOptions, providerOptionNames } from "../options.js";
import { promptedTools } from "../text/prompted-tools.js";
import { constrainedCalls } from "./constrained-calls.js";
import {
  asker,
  connect,
  isOnThisMachine,
  isRelayed,
  type LocalServer,
  type ModelInfo,
  rootsOf,
} from "./server.js";

/** The options of the providers for local model servers, such as `ollama()` and `lmstudio()`. */
export interface LocalOptions extends ProviderOptions {
  /**
   * How the model is offered tools: through the server's API (`native`), or described in the prompt
   * (`prompted`). `auto`, the default, uses the prompt if the server says that it cannot take tools.
   */
  toolMode?: "auto" | "native" | "prompted";
  /** How many requests the server works on at once, where it does not say so itself. */
  slots?: number;
}

export const localOptionNames = () => [...providerOptionNames(), "toolMode", "slots"] as const;

/** A server that is starting can miss one probe and then answer the request. After more, it has no answer. */
const MAX_UNPROBED_REPLIES = 2;

/** A model on a local server, which learns from that server how to offer tools and how large the window is. */
export function localModel(server: LocalServer, id: string, options: LocalOptions): Model {
  const { toolMode = "auto" } = options;
  if (!["auto", "native", "prompted"].includes(toolMode)) {
    throw invalidArgument(`toolMode must be "auto", "native" or "prompted", not "${toolMode}".`);
  }
  checkTraits(options);
  checkCounts(1, { slots: options.slots });
  const roots = rootsOf(server, options.baseURL);
  let native = connect(server, roots[0] as string, { id }, options);
  let isPrompted = toolMode === "prompted";
  // Only a result is shared between calls: on Workers, one request may not wait for another's I/O.
  let info: ModelInfo | undefined;
  let unprobedReplies = 0;
  let isRemote = isRelayed(id) || (server.relays ? undefined : false);

  /** It throws if the server gives no answer now, and may later. */
  async function learnPlace(signal?: AbortSignal): Promise<void> {
    isRemote ??= await server
      .relays?.(asker(server, roots[0] as string, options, signal), id)
      .catch((error) => {
        if (error.code !== "endpoint_not_found") throw error;
        return false;
      });
  }

  /** Some servers know the window only once the model is loaded, so they are asked until it is. */
  async function load({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    if (!server.probe || (info && info.loaded !== false)) return;
    if (!info) await learnPlace(signal).catch(() => signal?.throwIfAborted());
    let mayAnswerLater = false;
    for (const root of roots) {
      try {
        const learnt = (await server.probe(asker(server, root, options, signal), id)) ?? { id };
        // Only the first answer shapes requests: a change of `num_ctx` would make Ollama load the model again.
        if (!info) native = connect(server, root, learnt, options);
        info = learnt;
        isPrompted ||= toolMode === "auto" && info.supportsTools === false;
        return;
      } catch (error) {
        signal?.throwIfAborted();
        mayAnswerLater ||= (error as VictorError).retryable;
      }
    }
    if (!mayAnswerLater) info = { id };
  }

  async function send(request: ModelRequest, call: ModelCall) {
    if (!isPrompted) {
      try {
        return await native.generate(request, call);
      } catch (error) {
        if (toolMode !== "auto" || (error as VictorError).code !== "tools_unsupported") throw error;
        isPrompted = true;
      }
    }
    return promptedTools(native).generate(request, call);
  }

  const model: Model = {
    provider: server.name,
    id,
    price: options.price,
    get local() {
      return options.local ?? (!isRemote && isOnThisMachine(roots[0] as string, id));
    },
    get cache() {
      return isRemote ? "prompt" : "kv";
    },
    get contextWindow() {
      return options.contextWindow ?? info?.contextWindow;
    },
    get slots() {
      return options.slots ?? info?.slots;
    },
    load,
    close: async () => native.close?.(),
    async generate(request, call) {
      if (call.localOnly && options.local === undefined) {
        await learnPlace(call.signal);
        if (isRemote) throw localOnlyError(nameOf(model));
      }
      await load(call);
      const reply = await send(request, call);
      if (info) await load(call);
      else if (++unprobedReplies >= MAX_UNPROBED_REPLIES) info = { id };
      return reply;
    },
  };
  return server.ignoresSchemas ? model : constrainedCalls(model);
}
