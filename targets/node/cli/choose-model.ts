import {
  discoverLocalServers,
  type LocalProvider,
  listModels,
  type ModelInfo,
  type ProviderOptions,
} from "../../../src/adapters/providers/index.js";
import { rootsOf, urlAt } from "../../../src/adapters/providers/local/server.js";
import { vllmServer } from "../../../src/adapters/providers/local/vllm.js";
import { VictorError } from "../../../src/core/errors.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { readConfig } from "./profiles.js";
import { apiKey, EMBEDDED, type ModelChoice, PROFILE, PROVIDERS, parseModel } from "./providers.js";
import { stopSignal } from "./signals.js";

type Fetch = ProviderOptions["fetch"];

export interface Server {
  provider: string;
  baseURL?: string;
  models: ModelInfo[];
}

/** What the flags ask for, or else the environment. */
export function requestedModel(flags: Flags): Partial<ModelChoice> {
  if (flags.profile && (flags.model || flags["base-url"]))
    throw usageError("A profile names its own models. Leave out --model and --base-url.");
  if (flags.profile) return { provider: PROFILE, id: flags.profile };
  const model = flags.model ?? process.env.VICTOR_MODEL;
  const named = model ? parseModel(model) : undefined;
  if (named && PROVIDERS[named.provider]?.hasOwnKey) return { ...named, baseURL: flags["base-url"] };
  if (named?.provider !== EMBEDDED) {
    return { ...named, baseURL: flags["base-url"] ?? (process.env.VICTOR_BASE_URL || undefined) };
  }
  if (flags["base-url"]) throw usageError("The embedded model has no server. Leave out --base-url.");
  return named;
}

/** The model that was named, else the one that the thread used, else the default profile's, else a running server's, else the embedded one. */
export async function chooseModel(
  flags: Flags,
  remembered?: ModelChoice,
  fetch?: Fetch,
): Promise<ModelChoice> {
  const requested = requestedModel(flags);
  const fits = requested.provider ? requested.provider === remembered?.provider : !requested.baseURL;
  const { provider, id, baseURL }: Partial<ModelChoice> =
    fits && remembered
      ? { ...remembered, id: requested.id ?? remembered.id, baseURL: requested.baseURL ?? remembered.baseURL }
      : requested;
  if (provider && (id || !PROVIDERS[provider]?.local)) return { provider, id, baseURL };
  const usual = !provider && !baseURL && (await readConfig()).default;
  if (usual) return { provider: PROFILE, id: usual };

  const offers = (await findServers({ provider, baseURL }, fetch)).flatMap(({ models, ...server }) =>
    // Files go to a cloud only for someone who names its model.
    models
      .filter(({ remote }) => !remote)
      .map((model) => ({ choice: { ...server, id: model.id }, merit: meritOf(model) })),
  );
  const [best] = offers.sort((a, b) => b.merit - a.merit);
  if (best) return best.choice;
  if (!provider && !baseURL) return { provider: EMBEDDED };
  throw new VictorError("model_not_found", "That server has no chat model. Pull or load one there first.");
}

/** An agent needs tools, and a model that is loaded answers sooner. */
export function meritOf({ supportsTools, loaded }: ModelInfo): number {
  return (supportsTools === false ? 0 : 2) + (loaded ? 1 : 0);
}

/** The server that is named by its kind or its address, or else those that run on their default ports. */
export async function findServers(
  { provider, baseURL }: Partial<ModelChoice>,
  fetch?: Fetch,
): Promise<Server[]> {
  const signal = stopSignal();
  if (!provider && !baseURL) return discoverLocalServers({ fetch, signal });

  const modelsOf = (kind: string) =>
    listModels(kind as LocalProvider, { baseURL, apiKey: apiKey(), fetch, signal });
  if (provider && PROVIDERS[provider]?.local)
    return [{ provider, baseURL, models: await modelsOf(provider) }];
  if (!baseURL || PROVIDERS[provider ?? ""]?.hasOwnKey) return [];

  // Only these two say what they are. Any other server with a list of models gets plain Chat Completions.
  for (const kind of ["ollama", "llamacpp"]) {
    const models = await modelsOf(kind).catch(() => undefined);
    if (models) return [{ provider: kind, baseURL, models }];
  }
  const [root = ""] = rootsOf(vllmServer, baseURL);
  const models = await modelsOf("vllm").catch((cause) => {
    const advice = "Check the address. If it keeps no list, use --model openai-compatible:ID.";
    throw new VictorError(
      "server_not_found",
      `No server at --base-url lists its models (${cause.code}). ${advice}`,
      { cause },
    );
  });
  return [{ provider: "openai-compatible", baseURL: urlAt(root, "/v1").href, models }];
}
