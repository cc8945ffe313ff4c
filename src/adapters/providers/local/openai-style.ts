import * as v from "valibot";
import type { JsonObject } from "../../../core/json.js";
import type { ModelRequest } from "../../../core/ports/model.js";
import { effortFor } from "../efforts.js";
import type { Ask, ModelInfo } from "./server.js";

export const ModelList = v.object({
  data: v.array(
    v.object({
      id: v.string(),
      owned_by: v.nullish(v.string()),
      max_model_len: v.nullish(v.number()),
      status: v.fallback(v.optional(v.object({ value: v.string() })), undefined),
    }),
  ),
});

export async function listedModels(ask: Ask, path = "/v1/models"): Promise<ModelInfo[]> {
  const { data } = await ask(path, ModelList);
  return data.map(({ id, max_model_len }) => ({ id, contextWindow: max_model_len ?? undefined }));
}

/** For servers that leave thinking to the model's template. */
export function thinkingByTemplate({ thinking }: ModelRequest, id: string): JsonObject {
  if (thinking === undefined) return {};
  const effort = typeof thinking === "string" ? effortFor(id, thinking) : undefined;
  return {
    reasoning_effort: effort,
    chat_template_kwargs: { enable_thinking: thinking !== false, reasoning_effort: effort },
  };
}
