import * as v from "valibot";
import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { LLAMACPP_SAMPLING } from "../sampling.js";
import { GRAMMAR } from "./adapt-schema.js";
import { type LocalOptions, localModel, localOptionNames } from "./local-model.js";
import { listedModels } from "./openai-style.js";
import type { Ask, LocalServer, ModelInfo } from "./server.js";

const Models = v.object({
  models: v.array(
    v.object({
      key: v.string(),
      type: v.optional(v.string()),
      loaded_instances: v.optional(
        v.array(
          v.object({ config: v.object({ context_length: v.number(), parallel: v.optional(v.number()) }) }),
        ),
        [],
      ),
      capabilities: v.nullish(v.object({ trained_for_tool_use: v.optional(v.boolean()) })),
    }),
  ),
});

export const lmstudioServer: LocalServer = {
  name: "lmstudio",
  sampling: LLAMACPP_SAMPLING,
  ports: [1234],
  whenDown: "Check that LM Studio's server is running: `lms server start`, with `--cors` for a browser.",
  whenModelMissing: "`lms ls` lists its models, and `lms get` downloads one.",
  dialect: GRAMMAR,
  probe: async (ask, id) => (await describedModels(ask)).find((model) => model.id === id),
  // Older versions have only the OpenAI list.
  listModels: (ask) => describedModels(ask).catch(() => listedModels(ask)),
};

async function describedModels(ask: Ask): Promise<ModelInfo[]> {
  const { models } = await ask("/api/v1/models", Models);
  return models
    .filter(({ type }) => type !== "embedding")
    .map(({ key, loaded_instances: [instance], capabilities }) => ({
      id: key,
      contextWindow: instance?.config.context_length,
      supportsTools: capabilities?.trained_for_tool_use,
      loaded: !!instance,
      slots: instance?.config.parallel,
    }));
}

/** A model on LM Studio's server, by default at 127.0.0.1:1234. */
export function lmstudio(modelId: string, options: LocalOptions = {}): Model {
  checkOptions("lmstudio()", options, localOptionNames());
  return localModel(lmstudioServer, modelId, options);
}
