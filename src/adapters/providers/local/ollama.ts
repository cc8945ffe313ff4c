import * as v from "valibot";
import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { OLLAMA_TOOLS } from "./adapt-schema.js";
import { type LocalOptions, localModel, localOptionNames } from "./local-model.js";
import { ollamaChat } from "./ollama-chat.js";
import type { LocalServer } from "./server.js";

const Models = v.object({
  models: v.nullable(v.array(v.object({ name: v.string(), context_length: v.optional(v.number()) })), []),
});
const Details = v.object({ capabilities: v.optional(v.array(v.string())) });

export const ollamaServer: LocalServer = {
  name: "ollama",
  ports: [11434],
  whenDown:
    "Check that Ollama is running: `ollama serve`. For a browser (CORS), put the page's origin in OLLAMA_ORIGINS.",
  dialect: OLLAMA_TOOLS,
  // Tools need no question: Ollama refuses them at once for a model that has none.
  async probe(ask, id) {
    const tagged = (name: string) => name.toLowerCase().replace(/:latest$/, "");
    const instance = (await ask("/api/ps", Models)).models.find(({ name }) => tagged(name) === tagged(id));
    return { id, loaded: !!instance, contextWindow: instance?.context_length };
  },
  // A model that is loaded keeps its window: with none named, Ollama would load it again at the default.
  connect: ({ id, contextWindow }, options) =>
    ollamaChat({ ...ollamaServer, whenModelMissing: `Run \`ollama pull ${id}\`.` }, id, {
      ...options,
      contextWindow: options.contextWindow ?? contextWindow,
    }),
  async listModels(ask) {
    const { models } = await ask("/api/tags", Models);
    const running = await ask("/api/ps", Models).catch(() => undefined);
    const described = models.map(async ({ name }) => {
      const details = await ask("/api/show", Details, { model: name }).catch(() => undefined);
      if (details?.capabilities?.includes("completion") === false) return [];
      const instance = running?.models.find((model) => model.name === name);
      return {
        id: name,
        contextWindow: instance?.context_length,
        supportsTools: details?.capabilities?.includes("tools"),
        loaded: running && !!instance,
      };
    });
    return (await Promise.all(described)).flat();
  },
};

/** A model on Ollama, through its own API. `contextWindow` sets `num_ctx`. */
export function ollama(modelId: string, options: LocalOptions = {}): Model {
  checkOptions("ollama()", options, localOptionNames());
  return localModel(ollamaServer, modelId, options);
}
