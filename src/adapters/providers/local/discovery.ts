import { invalidArgument } from "../../../core/errors.js";
import { getOwn } from "../../../core/json.js";
import { checkOptions } from "../../../core/options.js";
import { CONNECTION_OPTIONS, type ConnectionOptions } from "../options.js";
import { llamacppServer } from "./llamacpp.js";
import { lmstudioServer } from "./lmstudio.js";
import { mlxServer } from "./mlx.js";
import { ollamaServer } from "./ollama.js";
import { asker, type ModelInfo, rootsOf } from "./server.js";
import { vllmServer } from "./vllm.js";

const DISCOVERY_TIMEOUT_MS = 1500;

/** llama.cpp comes before MLX: they share a port, and only llama.cpp says what it is. */
const SERVERS = {
  ollama: ollamaServer,
  llamacpp: llamacppServer,
  lmstudio: lmstudioServer,
  mlx: mlxServer,
  vllm: vllmServer,
};

/** The name of a kind of local model server that `listModels()` and `discoverLocalServers()` know. */
export type LocalProvider = keyof typeof SERVERS;

/** A model server that `discoverLocalServers()` found on this machine, with its chat models. */
export interface RunningServer {
  provider: LocalProvider;
  baseURL: string;
  models: ModelInfo[];
}

/** Asks a local server which chat models it has. It loads none of them. */
export async function listModels(
  provider: LocalProvider,
  options: ConnectionOptions & { signal?: AbortSignal } = {},
): Promise<ModelInfo[]> {
  checkOptions("listModels()", options, [...CONNECTION_OPTIONS, "signal"]);
  const server = getOwn(SERVERS, provider);
  if (!server) throw invalidArgument(`"${provider}" is not one of ${Object.keys(SERVERS).join(", ")}.`);
  const failures: unknown[] = [];
  for (const root of rootsOf(server, options.baseURL)) {
    try {
      return await server.listModels(asker(server, root, options, options.signal));
    } catch (error) {
      failures.push(error);
    }
  }
  throw failures[0];
}

/** Finds the model servers that are running on this machine, by asking their default ports of 127.0.0.1. */
export async function discoverLocalServers(
  options: Pick<ConnectionOptions, "fetch"> & { signal?: AbortSignal } = {},
): Promise<RunningServer[]> {
  checkOptions("discoverLocalServers()", options, ["fetch", "signal"]);
  const attempts = (Object.keys(SERVERS) as LocalProvider[]).flatMap((provider) =>
    rootsOf(SERVERS[provider]).map((baseURL) =>
      listModels(provider, { ...options, baseURL, idleTimeoutMs: DISCOVERY_TIMEOUT_MS }).then(
        (models) => [{ provider, baseURL, models }],
        () => [],
      ),
    ),
  );
  const found = (await Promise.all(attempts)).flat();
  options.signal?.throwIfAborted();
  return found.filter((server) => server === found.find(({ baseURL }) => baseURL === server.baseURL));
}
