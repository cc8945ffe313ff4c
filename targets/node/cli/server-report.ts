import { ulid } from "ulid";
import type { ModelInfo } from "../../../src/adapters/providers/index.js";
import { Agent } from "../../../src/core/agent/agent.js";
import { messageOf } from "../../../src/core/errors.js";
import type { Model } from "../../../src/core/ports/model.js";
import { stopwatch } from "../../../src/core/time.js";
import { meritOf, type Server } from "./choose-model.js";
import { openModel, PROVIDERS } from "./providers.js";
import { stopSignal } from "./signals.js";
import { status } from "./terminal.js";

const ROOMY_WINDOW = 8192;
/** Below this share, the server reads much of each prompt again. */
const GOOD_REUSE = 0.8;
/** About 150 tokens: enough to time, and too few to be saved as a checkpoint. */
const FILLER = "This line is only here to fill the cache of the server. ".repeat(12);

const TO_WIDEN: Record<string, string> = {
  ollama: `start Ollama with OLLAMA_CONTEXT_LENGTH=${ROOMY_WINDOW} or more`,
  llamacpp: `start llama-server with -c ${ROOMY_WINDOW} or more for each slot`,
  lmstudio: "load the model with a larger context length",
  vllm: "raise --max-model-len",
};
const TO_CACHE: Record<string, string> = {
  llamacpp: "start llama-server without --no-cache-prompt",
  vllm: "start vLLM with --enable-prefix-caching",
};

interface CacheReuse {
  model: string;
  /** Of the tokens that the first request sent, the share that the second found in the cache, by the server's count. */
  share?: number;
  firstMs: number;
  secondMs: number;
}

export interface ServerReport extends Server {
  cache?: CacheReuse;
  advice: string[];
}

/** Measures one of the server's models, which loads it: the one that is named, or else the likeliest to be used. */
export async function reportOn(server: Server, named?: string): Promise<ServerReport> {
  const { provider, baseURL } = server;
  const ranked = server.models.toSorted((a, b) => meritOf(b) - meritOf(a));
  const id = named ?? ranked[0]?.id;
  if (!id) return { ...server, advice: ["It has no chat model: pull or load one."] };

  status(`Measuring the cache of ${provider}:${id}…`);
  const model = await openModel({ provider, id, baseURL });
  // A server elsewhere may bill for it.
  if (!model.local && !PROVIDERS[provider]?.local) return { ...server, advice: [] };
  let cache: CacheReuse;
  try {
    cache = await measureReuse(model);
  } catch (error) {
    return {
      ...server,
      advice: [`${id} did not answer, so its cache was not measured: ${messageOf(error)}`],
    };
  }
  const listed = ranked.find((info) => info.id === id || info.id === `${id}:latest`);
  const info = { id, ...listed, contextWindow: model.contextWindow ?? listed?.contextWindow };
  const models = server.models.map((other) => (other === listed ? info : other));
  return { ...server, models, cache, advice: adviceOn(provider, info, cache) };
}

/** Two requests for one token each, of which the second extends the first. */
async function measureReuse(model: Model): Promise<CacheReuse> {
  const timed = async (system: string, text: string) => {
    const elapsed = stopwatch();
    const agent = new Agent({ model, system, maxOutputTokens: 1, maxRetries: 0 });
    const { usage } = await agent.run(text, { thread: "doctor", signal: stopSignal() });
    return { usage, ms: elapsed() };
  };
  await timed("", "Hi"); // so that loading the model is not timed
  const system = `${ulid()} ${FILLER}`;
  const first = await timed(system, "Count to three.");
  const second = await timed(system, "Count to three. Use digits.");
  const { cachedTokens } = second.usage;
  const share = cachedTokens === undefined ? undefined : Math.min(cachedTokens / first.usage.inputTokens, 1);
  return { model: model.id, share, firstMs: first.ms, secondMs: second.ms };
}

function adviceOn(provider: string, info: ModelInfo, { share, firstMs, secondMs }: CacheReuse): string[] {
  const isCold = share === undefined ? firstMs > 500 && secondMs > firstMs * GOOD_REUSE : share < GOOD_REUSE;
  const advice = [
    (info.contextWindow ?? ROOMY_WINDOW) < ROOMY_WINDOW &&
      `The window is small, so long tasks will be compacted often: ${TO_WIDEN[provider] ?? "enlarge it on the server"}.`,
    info.supportsTools === false &&
      `${info.id} has no tools in its template, so they go in the prompt. A model that has them, such as Qwen3, calls better.`,
    isCold && `The server read the prompt again: ${TO_CACHE[provider] ?? "turn its prompt cache on"}.`,
    info.savesCache === false &&
      "To keep threads warm across restarts, start llama-server with --slot-save-path FOLDER.",
    provider === "vllm" &&
      share === undefined &&
      "To see cached tokens, start vLLM with --enable-prompt-tokens-details.",
  ];
  return advice.filter((line) => typeof line === "string");
}

export function describeReport({
  provider,
  baseURL = "its default port",
  models,
  cache,
  advice,
}: ServerReport): string {
  const lines = models.map(({ id, contextWindow, slots, supportsTools }) => {
    const window = contextWindow ? `${contextWindow}-token window` : "window unknown";
    const tools =
      supportsTools === undefined
        ? "tool support unknown"
        : `tools ${supportsTools ? "in its template" : "by prompt"}`;
    return `${id}: ${[window, slots && `${slots} at once`, tools].filter(Boolean).join(", ")}`;
  });
  if (cache) {
    const counted =
      cache.share === undefined ? "no count from the server" : `${Math.round(cache.share * 100)}% reused`;
    lines.push(`cache of ${cache.model}: ${counted}; ${cache.firstMs} ms cold, ${cache.secondMs} ms warm`);
  }
  return [`${provider} at ${baseURL}`, ...lines, ...advice.map((line) => `→ ${line}`)].join("\n");
}
