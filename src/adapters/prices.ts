import { calcPrice, type ModelPrice } from "@pydantic/genai-prices";
import type { Model, Price, Usage } from "../core/ports/model.js";
import { wrapModel } from "../core/ports/model.js";

/** The table's names for our providers, where they differ. */
const TABLE_NAMES: Record<string, string> = {
  vertex: "google",
  bedrock: "aws",
  xai: "x-ai",
  moonshot: "moonshotai",
  "workers-ai": "cloudflare",
};

/**
 * Adds a hosted model's price and context window to it, so that its usage has a cost. They come from the
 * table of `@pydantic/genai-prices`, which is installed with this package and uses no network. A model that
 * has its own price, or that the table lacks, comes back as it is.
 */
export function priced(model: Model): Model {
  // The table matches names loosely, so a model on the user's own server would get a cloud's price.
  if (model.price || model.cache === "kv") return model;
  const providerId = TABLE_NAMES[model.provider] ?? model.provider.split(".")[0];
  const lookUp = ({ inputTokens, outputTokens, cachedTokens, cacheWriteTokens }: Usage) => {
    const counts = {
      input_tokens: inputTokens,
      output_tokens: outputTokens,
      cache_read_tokens: cachedTokens ?? 0,
      cache_write_tokens: cacheWriteTokens ?? 0,
    };
    return calcPrice(counts, model.id, { providerId });
  };
  const entry = lookUp({ inputTokens: 0, outputTokens: 0 });
  if (entry?.provider.id !== providerId || !entry) return model;

  const counting = wrapModel(model, async (request, call) => {
    const reply = await model.generate(request, call);
    return {
      ...reply,
      usage: { ...reply.usage, cost: reply.usage.cost ?? lookUp(reply.usage)?.total_price },
    };
  });
  const { prices, context_window } = entry.model;
  const all = Array.isArray(prices)
    ? prices
        .filter(({ constraint }) => constraint?.type === "time_of_date")
        .map((conditional) => conditional.prices)
    : [];
  return {
    ...counting,
    price: highestOf([entry.model_price, ...all]),
    contextWindow: model.contextWindow ?? context_window,
  };
}

/** The dearest tier at the dearest hour, which is what a budget must reserve. The cost of a call is worked out exactly. */
function highestOf(prices: readonly ModelPrice[]): Price {
  const highest = (key: string) => {
    const rates = prices.flatMap(({ [key]: rate = [] }) =>
      typeof rate === "object" && "tiers" in rate
        ? [rate.base, ...rate.tiers.map(({ price }) => price)]
        : rate,
    );
    return rates.length ? Math.max(...rates) : undefined;
  };
  return {
    input: highest("input_mtok") ?? 0,
    output: highest("output_mtok") ?? 0,
    cachedInput: highest("cache_read_mtok"),
    cacheWrite: highest("cache_write_mtok"),
  };
}
