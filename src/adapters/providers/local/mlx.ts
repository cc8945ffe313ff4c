import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { type LocalOptions, localModel, localOptionNames } from "./local-model.js";
import { listedModels, thinkingByTemplate } from "./openai-style.js";
import type { LocalServer } from "./server.js";

/** The server's own default, 512, cuts off ordinary answers. */
const DEFAULT_OUTPUT_TOKENS = 8192;

export const mlxServer: LocalServer = {
  name: "mlx",
  ports: [8080],
  whenDown: "Check that MLX is running: `mlx_lm.server`. For a browser, it must allow CORS.",
  fields: (request, id) => ({
    ...thinkingByTemplate(request, id),
    max_tokens: request.maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS,
  }),
  ignoresSchemas: true,
  // It answers 404 to whatever goes wrong before it writes. https://github.com/ml-explore/mlx-lm/blob/main/mlx_lm/server.py
  readRefusal(_, status, said) {
    if (status !== 404 || /^\s*(?:not found\s*)?$/i.test(said)) return undefined;
    return /repo|not found|no such file|default_model/i.test(said)
      ? { code: "model_not_found", advice: "Name a model that MLX has, or start it with `--model`." }
      : { code: "model_failed", advice: "MLX could not load the model or apply its template. See its log." };
  },
  // The list has all that were ever downloaded, and does not say which one the server was started with.
  async listModels(ask) {
    const models = await listedModels(ask);
    return models.length > 1 ? [{ id: "default_model", loaded: true }, ...models] : models;
  },
};

/** A model on `mlx_lm.server`. The `modelId` "default_model" is the one that it was started with. */
export function mlx(modelId: string, options: LocalOptions = {}): Model {
  checkOptions("mlx()", options, localOptionNames());
  return localModel(mlxServer, modelId, options);
}
