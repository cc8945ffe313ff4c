import { checkCounts } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import type { Price } from "../../core/ports/model.js";
import type { ErrorBody, Refusal } from "./http/refusal.js";
import type { ReplyOptions } from "./text/reply-reader.js";

export interface ConnectionOptions {
  baseURL?: string;
  /** Sent as a bearer token. */
  apiKey?: string;
  headers?: Readonly<Record<string, string>>;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /**
   * How long the server may send nothing. The default, ten minutes, allows for a long prefill on a CPU.
   * Embeddings and lists of models must be complete in this time.
   */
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

export const CONNECTION_OPTIONS = ["baseURL", "apiKey", "headers", "fetch", "idleTimeoutMs"] as const;

/** The names in `ProviderOptions`. It is a function so that a bundle with no provider leaves it out. */
export const providerOptionNames = () =>
  [
    ...CONNECTION_OPTIONS,
    "contextWindow",
    "price",
    "local",
    "providerOptions",
    "startsInThinking",
    "fencedCalls",
  ] as const;

/** The text "false" would count as local, and a misspelt rate would cost nothing. */
export function checkTraits({ contextWindow, local, price }: ProviderOptions): void {
  checkCounts(1, { contextWindow });
  checkChoice("local", local, [true, false]);
  checkOptions("price", price, ["input", "output", "cachedInput", "cacheWrite"]);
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
