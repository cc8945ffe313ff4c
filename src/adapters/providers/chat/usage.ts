import type { Usage } from "../../../core/ports/model.js";

/** The counts of Chat Completions, with the names that vendors have added. */
export interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  cached_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number | null; cache_write_tokens?: number | null } | null;
  completion_tokens_details?: { reasoning_tokens?: number | null } | null;
  cost?: number | null;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

export function usageOf(usage: ChatUsage): Usage {
  const { prompt_tokens_details: details } = usage;
  const inputTokens = usage.prompt_tokens ?? 0;
  return {
    inputTokens,
    // xAI counts reasoning beside the completion, and only the total shows that.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    cachedTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
    cacheWriteTokens: details?.cache_write_tokens ?? undefined,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? undefined,
    cost: costOf(usage),
  };
}

/**
 * With the user's own key, OpenRouter's `cost` is only its fee, and the vendor bills the rest.
 * https://openrouter.ai/docs/guides/guides/usage-accounting
 */
function costOf({ cost, is_byok, cost_details }: ChatUsage): number | undefined {
  if (typeof cost !== "number") return undefined;
  const upstream = cost_details?.upstream_inference_cost ?? 0;
  if (!(is_byok ?? upstream > cost)) return cost;
  return upstream ? cost + upstream : undefined;
}
