import * as v from "valibot";
import type { Model } from "../../../core/ports/model.js";
import { type LocalOptions, localModel } from "./local-model.js";
import { ollamaChat } from "./ollama-chat.js";
import type { LocalServer } from "./server.js";

const Models = v.object({
  models: v.nullable(v.array(v.object({ name: v.string(), context_length: v.optional(v.number()) })), []),
});
const Details = v.object({ capabilities: v.optional(v.array(v.string())) });

/** It needs no probe: Ollama refuses tools at once for a model that has none. */
export const ollamaServer: LocalServer = {
  name: "ollama",
  ports: [11434],
  whenDown:
    "Check that Ollama is running: `ollama serve`. For a browser (CORS), put the page's origin in OLLAMA_ORIGINS.",
  connect: (id, options) =>
    ollamaChat({ ...ollamaServer, whenModelMissing: `Run \`ollama pull ${id}\`.` }, id, options),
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
  return localModel(ollamaServer, modelId, options);
}
