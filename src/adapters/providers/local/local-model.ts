import { invalidArgument, type VictorError } from "../../../core/errors.js";
import type { Model, ModelCall, ModelRequest } from "../../../core/ports/model.js";
import type { ProviderOptions } from "../options.js";
import { promptedTools } from "../text/prompted-tools.js";
import { asker, connect, type LocalServer, type ModelInfo, rootsOf } from "./server.js";

export interface LocalOptions extends ProviderOptions {
  /** `auto`, the default, describes the tools in the prompt if the server says that it cannot take them. */
  toolMode?: "auto" | "native" | "prompted";
}

/** A server that is starting can miss one probe and then answer the request. After more, it has no answer. */
const MAX_UNPROBED_REPLIES = 2;

/** A model on a local server, which learns from that server how to offer tools and how large the window is. */
export function localModel(server: LocalServer, id: string, options: LocalOptions): Model {
  const { toolMode = "auto" } = options;
  if (!["auto", "native", "prompted"].includes(toolMode)) {
    throw invalidArgument(`toolMode must be "auto", "native" or "prompted", not "${toolMode}".`);
  }
  const roots = rootsOf(server, options.baseURL);
  let native = connect(server, roots[0] as string, id, options);
  let isPrompted = toolMode === "prompted";
  // Only a result is shared between calls: on Workers, one request may not wait for another's I/O.
  let info: ModelInfo | undefined;
  let unprobedReplies = 0;

  async function probe(signal: AbortSignal): Promise<void> {
    let mayAnswerLater = false;
    for (const root of roots) {
      try {
        info = (await server.probe?.(asker(server, root, options, signal), id)) ?? { id };
        native = connect(server, root, id, options);
        isPrompted ||= toolMode === "auto" && info.supportsTools === false;
        return;
      } catch (error) {
        signal.throwIfAborted();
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

  return {
    provider: server.name,
    id,
    price: options.price,
    get contextWindow() {
      return options.contextWindow ?? info?.contextWindow;
    },
    async generate(request, call) {
      if (server.probe && !info) await probe(call.signal);
      const reply = await send(request, call);
      if (!info && ++unprobedReplies >= MAX_UNPROBED_REPLIES) info = { id };
      return reply;
    },
  };
}
