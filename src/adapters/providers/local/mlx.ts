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
  fields: (request) => ({
    ...thinkingByTemplate(request),
    max_tokens: request.maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS,
  }),
  ignoresSchemas: true,
  listModels: listedModels,
};

/** A model on `mlx_lm.server`. The `modelId` "default_model" is the one that it was started with. */
export function mlx(modelId: string, options: LocalOptions = {}): Model {
  checkOptions("mlx()", options, localOptionNames());
  return localModel(mlxServer, modelId, options);
}
