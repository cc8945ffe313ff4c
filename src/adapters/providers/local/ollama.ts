import * as v from "valibot";
import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { OLLAMA_TOOLS } from "./adapt-schema.js";
import { type LocalOptions, localModel, localOptionNames } from "./local-model.js";
import { ollamaChat } from "./ollama-chat.js";
import type { Ask, LocalServer } from "./server.js";

const Listed = v.object({
  name: v.string(),
  context_length: v.optional(v.number()),
  remote_host: v.optional(v.string()),
});
const Models = v.object({ models: v.nullable(v.array(Listed), []) });
const Details = v.object({ capabilities: v.optional(v.array(v.string())) });

const untagged = (name: string) => name.toLowerCase().replace(/:latest$/, "");

async function listed(ask: Ask, path: string, id: string) {
  return (await ask(path, Models)).models.find(({ name }) => untagged(name) === untagged(id));
}

export const ollamaServer: LocalServer = {
  name: "ollama",
  ports: [11434],
  whenDown:
    "Check that Ollama is running: `ollama serve`. For a browser (CORS), put the page's origin in OLLAMA_ORIGINS.",
  dialect: OLLAMA_TOOLS,
  // Tools need no question: Ollama refuses them at once for a model that has none.
  async probe(ask, id) {
    const instance = await listed(ask, "/api/ps", id);
    return { id, loaded: !!instance, contextWindow: instance?.context_length };
  },
  // A copy of a cloud model can have any name. https://github.com/ollama/ollama/blob/main/api/types.go
  relays: async (ask, id) => !!(await listed(ask, "/api/tags", id))?.remote_host,
  // The model's next try may parse. Within a stream, no status says so.
  readRefusal: (_, __, said) =>
    /error parsing tool call|tool call parsing failed/.test(said)
      ? { code: "invalid_call", retryable: true }
      : undefined,
  // A model that is loaded keeps its window: with none named, Ollama would load it again at the default.
  connect: ({ id, contextWindow }, options) =>
    ollamaChat({ ...ollamaServer, whenModelMissing: `Run \`ollama pull ${id}\`.` }, id, {
      ...options,
      contextWindow: options.contextWindow ?? contextWindow,
    }),
  async listModels(ask) {
    const { models } = await ask("/api/tags", Models);
    const running = await ask("/api/ps", Models).catch(() => undefined);
    const described = models.map(async ({ name, remote_host }) => {
      const details = await ask("/api/show", Details, { model: name }).catch(() => undefined);
      if (details?.capabilities?.includes("completion") === false) return [];
      const instance = running?.models.find((model) => model.name === name);
      return {
        id: name,
        contextWindow: instance?.context_length,
        supportsTools: details?.capabilities?.includes("tools"),
        loaded: running && !!instance,
        remote: !!remote_host || undefined,
      };
    });
    return (await Promise.all(described)).flat();
  },
};

/**
 * A model on an Ollama server, by default at 127.0.0.1:11434. The option `contextWindow` sets Ollama's
 * `num_ctx`.
 *
 * @example
 * ```ts
 * import { Agent } from "victor-edge";
 * import { ollama } from "victor-edge/providers";
 *
 * const agent = new Agent({ model: ollama("qwen3:4b", { contextWindow: 16_384 }) });
 * ```
 */
export function ollama(modelId: string, options: LocalOptions = {}): Model {
  checkOptions("ollama()", options, localOptionNames());
  return localModel(ollamaServer, modelId, options);
}
