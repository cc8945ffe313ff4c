import * as v from "valibot";
import type { Model } from "../../../core/ports/model.js";
import { type LocalOptions, localModel } from "./local-model.js";
import { ModelList, thinkingByTemplate } from "./openai-style.js";
import { type Ask, type LocalServer, type ModelInfo, notThisServer } from "./server.js";

const Props = v.pipe(
  v.object({
    default_generation_settings: v.optional(v.object({ n_ctx: v.optional(v.number()) })),
    chat_template_caps: v.optional(v.object({ supports_tools: v.optional(v.boolean()) })),
    chat_template: v.optional(v.string()),
  }),
  v.check((props) => !!(props.default_generation_settings ?? props.chat_template_caps)),
);

export const llamacppServer: LocalServer = {
  name: "llamacpp",
  ports: [8080, 9931],
  whenDown:
    "Check that llama.cpp is running: `llama-server -m model.gguf`. For a browser, any proxy before it must allow CORS.",
  fields: thinkingByTemplate,
  probe,
  async listModels(ask) {
    const { data } = await ask("/v1/models", ModelList);
    if (data.some((model) => model.owned_by !== "llamacpp")) throw notThisServer("llama.cpp");
    return Promise.all(
      data.map(async ({ id, status }) => {
        // A router would load the model to describe it.
        const loaded = !status || status.value === "loaded";
        return { id, loaded, ...(loaded && (await probe(ask, id).catch(() => undefined))) };
      }),
    );
  },
};

/** The server drops tools without a word if the template has none, so it has to be asked. */
async function probe(ask: Ask, id: string): Promise<ModelInfo> {
  const props = await ask(`/props?model=${encodeURIComponent(id)}`, Props);
  return {
    id,
    contextWindow: props.default_generation_settings?.n_ctx || undefined,
    supportsTools: props.chat_template_caps?.supports_tools ?? props.chat_template?.includes("tools"),
  };
}

/** A model on llama.cpp's `llama-server`. A server with one model takes any `modelId`. */
export function llamacpp(modelId: string, options: LocalOptions = {}): Model {
  return localModel(llamacppServer, modelId, options);
}
