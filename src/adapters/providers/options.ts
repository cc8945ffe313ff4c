import type { JsonObject } from "../../core/json.js";
import type { Price } from "../../core/ports/model.js";
import type { ErrorBody, Refusal } from "./http/refusal.js";
import type { ReplyOptions } from "./text/reply-reader.js";

export interface ConnectionOptions {
  baseURL?: string;
  /** Sent as a bearer token. */
  apiKey?: string;
  headers?: Readonly<Record<string, string>>;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** How long the server may send nothing. The default, ten minutes, allows for a long prefill on a CPU. */
  idleTimeoutMs?: number;
}

export interface ProviderOptions extends ConnectionOptions, Omit<ReplyOptions, "prompted"> {
  /** In tokens. */
  contextWindow?: number;
  price?: Price;
  /** Whether it may be given local-only data. By default, a server that is not a cloud's may if it is on the loopback. */
  local?: boolean;
  /** More fields for the request's body. They replace ours, and `undefined` removes one. */
  providerOptions?: JsonObject;
}

/** What errors say of a server. */
export interface Vendor {
  readonly name: string;
  /** A sentence on what to do when the server does not answer. */
  readonly whenDown?: string;
  /** A sentence on what to do when it lacks the model. */
  readonly whenModelMissing?: string;
  /** Names a failure that it words in its own way. */
  readRefusal?(error: ErrorBody, status: number, said: string): Partial<Refusal> | undefined;
}
