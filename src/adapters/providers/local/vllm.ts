import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { type LocalOptions, localModel, localOptionNames } from "./local-model.js";
import { listedModels, thinkingByTemplate } from "./openai-style.js";
import type { LocalServer } from "./server.js";

export const vllmServer: LocalServer = {
  name: "vllm",
  ports: [8000],
  whenDown: "Check that vLLM is running: `vllm serve MODEL`. For a browser (CORS), see `--allowed-origins`.",
  fields: thinkingByTemplate,
  probe: async (ask, id) => (await listedModels(ask)).find((model) => model.id === id),
  listModels: listedModels,
};

/** A model on a vLLM server, by default at 127.0.0.1:8000. */
export function vllm(modelId: string, options: LocalOptions = {}): Model {
  checkOptions("vllm()", options, localOptionNames());
  return localModel(vllmServer, modelId, options);
}
