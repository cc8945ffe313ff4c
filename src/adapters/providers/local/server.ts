import * as v from "valibot";
import { VictorError } from "../../../core/errors.js";
import type { Model } from "../../../core/ports/model.js";
import { wrapModel } from "../../../core/ports/model.js";
import { type ChatVendor, chatModel } from "../chat/chat-model.js";
import { answerFrom, endpoint, isLoopback, urlOf } from "../http/endpoint.js";
import type { ConnectionOptions, ProviderOptions } from "../options.js";
import { type Dialect, schemaAdapter } from "./adapt-schema.js";

const QUESTION_TIMEOUT_MS = 5000;

/** What a local server says of one of its models. A field that is absent is not known. */
export interface ModelInfo {
  id: string;
  /** The window in use, in tokens, which may be less than the model was trained for. */
  contextWindow?: number;
  /** Whether the model's own template has tools. */
  supportsTools?: boolean;
  /** @internal Its Jinja chat template. */
  template?: string;
  /** Whether the model is in memory now. */
  loaded?: boolean;
  /** How many requests the server works on at once. */
  slots?: number;
  /** Whether the server can save a thread's KV cache to disk. */
  savesCache?: boolean;
  /** Whether the server passes its requests on to a cloud. */
  remote?: boolean;
}

/** Asks a server a question about itself. It is a POST if it has a body. */
export type Ask = <T>(
  path: string,
  schema: v.GenericSchema<unknown, T>,
  body?: object,
  timeoutMs?: number,
) => Promise<T>;

/** A kind of server that people run on their own machine. */
export interface LocalServer extends ChatVendor {
  /** Its default ports, the likeliest first. */
  readonly ports: readonly [number, ...number[]];
  /** Its chat models. Rejects if the server is of another kind. */
  listModels(ask: Ask): Promise<ModelInfo[]>;
  /** What to learn of a model before its first request. */
  probe?(ask: Ask, id: string): Promise<ModelInfo | undefined>;
  /** Whether it passes requests for this model on to another host. */
  relays?(ask: Ask, id: string): Promise<boolean>;
  /** Whether it takes a schema for the reply and does not enforce it. */
  readonly ignoresSchemas?: boolean;
  /** How it takes a tool's schema, if not as it is. Such a server also enforces `output` by a grammar. */
  readonly dialect?: Dialect;
  /** For more than plain Chat Completions. `options.baseURL` is the server's root. */
  connect?(info: ModelInfo, options: ProviderOptions): Model;
}

/** Where the server may be, without the API's path, which people type or leave out. */
export function rootsOf({ ports }: LocalServer, baseURL?: string): string[] {
  if (!baseURL) return ports.map((port) => `http://127.0.0.1:${port}`);
  const url = urlOf(baseURL.includes("://") ? baseURL : `http://${baseURL.trim()}`, "");
  const path = url.pathname.replace(/\/(?:v1(?:\/chat\/completions)?|api\/chat)$|^\/(?:api)?$/, "");
  return [url.origin + path + url.search];
}

/** Ollama passes a request for a model such as `gpt-oss:120b-cloud` on to its own cloud. */
export function isRelayed(id: string): boolean {
  return /[:-]cloud$/i.test(id);
}

export function isOnThisMachine(root: string, id: string): boolean {
  return isLoopback(new URL(root)) && !isRelayed(id);
}

export function connect(server: LocalServer, root: string, info: ModelInfo, options: ProviderOptions): Model {
  const model =
    server.connect?.(info, { ...options, baseURL: root }) ??
    chatModel(server, info.id, { ...options, baseURL: urlAt(root, "/v1").href });
  if (!server.dialect) return model;
  const adapted = schemaAdapter(server.dialect);
  return wrapModel(model, (request, call) => model.generate(adapted(request), call));
}

export function asker(
  server: LocalServer,
  root: string,
  options: ConnectionOptions,
  signal: AbortSignal | undefined,
): Ask {
  return async (path, schema, body, timeoutMs = QUESTION_TIMEOUT_MS) => {
    const idleTimeoutMs = Math.min(options.idleTimeoutMs ?? Infinity, timeoutMs);
    const request = endpoint(server, urlAt(root, path), { ...options, idleTimeoutMs }, "whole");
    const parsed = v.safeParse(schema, await answerFrom(request, body, signal));
    if (parsed.success) return parsed.output;
    throw notThisServer(server.name);
  };
}

export function notThisServer(name: string): VictorError {
  return new VictorError("endpoint_not_found", `The server does not answer as ${name} does. Check baseURL.`);
}

export function urlAt(root: string, pathAndQuery: string): URL {
  const [path, query] = pathAndQuery.split("?");
  const url = new URL(root);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
  return url;
}
