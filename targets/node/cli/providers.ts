import {
  llamacpp,
  lmstudio,
  mlx,
  ollama,
  openaiCompatible,
  vllm,
} from "../../../src/adapters/providers/index.js";
import type { ProviderOptions } from "../../../src/adapters/providers/options.js";
import { getOwn } from "../../../src/core/json.js";
import type { Model } from "../../../src/core/ports/model.js";
import { embedded } from "../embedded/embedded.js";
import { prepareEmbedded } from "../embedded/prepare.js";
import { usageError } from "./exit.js";
import { shownProgress } from "./progress.js";

/** Enough to make a model again. It never holds a key. */
export type ModelChoice = { provider: string; id?: string; baseURL?: string };

interface Provider {
  make(id: string, options: ProviderOptions): Model;
  /** Whether it is a server on the user's machine, which can list its models. */
  local?: true;
}

/** The providers that are reached over HTTP, by their name in `--model`. */
export const PROVIDERS: Readonly<Record<string, Provider>> = {
  ollama: { make: ollama, local: true },
  llamacpp: { make: llamacpp, local: true },
  lmstudio: { make: lmstudio, local: true },
  vllm: { make: vllm, local: true },
  mlx: { make: mlx, local: true },
  "openai-compatible": { make: openaiCompatible },
};

export const EMBEDDED = "embedded";

/** Reads `provider:id`. The id may hold colons or be absent, and the provider's case and punctuation are free. */
export function parseModel(text: string): ModelChoice {
  const [typed = "", ...rest] = text.trim().split(":");
  const plain = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, "");
  const names = [...Object.keys(PROVIDERS), EMBEDDED];
  const provider = names.find((name) => plain(name) === plain(typed));
  if (!provider) {
    throw usageError(`"${text}" names no provider. Write provider:id, with one of ${names.join(", ")}.`);
  }
  return { provider, id: rest.join(":").trim() || undefined };
}

/** The key for whichever server is used. */
export function apiKey(): string | undefined {
  return process.env.VICTOR_API_KEY || undefined;
}

export async function openModel({ provider, id, baseURL }: ModelChoice): Promise<Model> {
  if (provider === EMBEDDED) return embedded((await prepareEmbedded(id, shownProgress())).name);
  const known = getOwn(PROVIDERS, provider);
  if (!known || !id) throw usageError(`Name the model, as in --model ${provider}:ID.`);
  if (!known.local && !baseURL) throw usageError(`${provider} needs --base-url.`);
  return known.make(id, { baseURL, apiKey: apiKey() });
}
