import * as made from "../../../src/adapters/providers/index.js";
import { isRelayed } from "../../../src/adapters/providers/local/server.js";
import type { ProviderOptions } from "../../../src/adapters/providers/options.js";
import { getOwn } from "../../../src/core/json.js";
import type { Model } from "../../../src/core/ports/model.js";
import { embedded } from "../embedded/embedded.js";
import { prepareEmbedded } from "../embedded/prepare.js";
import { checkHost, checkNotRelayed, isListed } from "./airgap.js";
import { usageError } from "./exit.js";
import { shownProgress } from "./progress.js";
import { isSpellingOf } from "./spelling.js";

/** Enough to make a model again. It never holds a key. */
export type ModelChoice = { provider: string; id?: string; baseURL?: string };

interface Provider {
  make(id: string, options: ProviderOptions): Model;
  /** Whether it is a server on the user's machine, which can list its models. */
  local?: true;
  /** Whether it reads its own variables, and so must not get the key or the address that is meant for a local server. */
  hasOwnKey?: true;
}

/** The providers that are reached over HTTP, by their name in `--model`. */
export const PROVIDERS: Readonly<Record<string, Provider>> = {
  ollama: { make: made.ollama, local: true },
  llamacpp: { make: made.llamacpp, local: true },
  lmstudio: { make: made.lmstudio, local: true },
  vllm: { make: made.vllm, local: true },
  mlx: { make: made.mlx, local: true },
  "openai-compatible": { make: made.openaiCompatible },
  openai: { make: made.openai, hasOwnKey: true },
  anthropic: { make: made.anthropic, hasOwnKey: true },
  google: { make: made.google, hasOwnKey: true },
  vertex: { make: made.vertex, hasOwnKey: true },
  azure: { make: made.azure, hasOwnKey: true },
  bedrock: { make: made.bedrock, hasOwnKey: true },
  xai: { make: made.xai, hasOwnKey: true },
  deepseek: { make: made.deepseek, hasOwnKey: true },
  mistral: { make: made.mistral, hasOwnKey: true },
  groq: { make: made.groq, hasOwnKey: true },
  together: { make: made.together, hasOwnKey: true },
  fireworks: { make: made.fireworks, hasOwnKey: true },
  openrouter: { make: made.openrouter, hasOwnKey: true },
  cerebras: { make: made.cerebras, hasOwnKey: true },
  moonshot: { make: made.moonshot, hasOwnKey: true },
  zai: { make: made.zai, hasOwnKey: true },
  qwen: { make: made.qwen, hasOwnKey: true },
  replicate: { make: made.replicate, hasOwnKey: true },
  huggingface: { make: made.huggingface, hasOwnKey: true },
  inferflux: { make: made.inferflux, hasOwnKey: true },
  "workers-ai": { make: made.workersAi, hasOwnKey: true },
};

export const EMBEDDED = "embedded";
/** Stands for the provider in a choice whose id is the name of a profile. */
export const PROFILE = "profile";

/** Reads `provider:id`. The id may hold colons or be absent, and the provider's case and punctuation are free. */
export function parseModel(text: string): ModelChoice {
  const [typed = "", ...rest] = text.trim().split(":");
  const names = [...Object.keys(PROVIDERS), EMBEDDED];
  const provider = names.find((name) => isSpellingOf(name, typed));
  if (!provider) {
    throw usageError(
      `"${text}" names no provider. Write provider:id, with one that \`victor providers\` lists.`,
    );
  }
  return { provider, id: rest.join(":").trim() || undefined };
}

/** The key for a local or OpenAI-compatible server. */
export function apiKey(): string | undefined {
  return process.env.VICTOR_API_KEY || undefined;
}

export async function openModel(
  { provider, id, baseURL }: ModelChoice,
  given: ProviderOptions = {},
): Promise<Model> {
  checkHost(baseURL);
  const options = isListed(baseURL) && !isRelayed(id ?? "") ? { ...given, local: true } : given;
  if (provider === EMBEDDED)
    return embedded((await prepareEmbedded(id, shownProgress())).name, {
      contextWindow: options.contextWindow,
    });
  const known = getOwn(PROVIDERS, provider);
  if (!known || !id) throw usageError(`Name the model, as in --model ${provider}:ID.`);
  if (provider === "ollama") await checkNotRelayed(id, { baseURL, apiKey: options.apiKey ?? apiKey() });
  if (known.hasOwnKey) {
    const { priced } = await import("../../../src/adapters/prices.js");
    return priced(known.make(id, { ...options, baseURL }));
  }
  if (!known.local && !baseURL) throw usageError(`${provider} needs --base-url.`);
  return known.make(id, { ...options, baseURL, apiKey: options.apiKey ?? apiKey() });
}
