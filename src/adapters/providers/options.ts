import { checkCounts } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import type { Price } from "../../core/ports/model.js";
import type { ErrorBody, Refusal } from "./http/refusal.js";
import type { ReplyOptions } from "./text/reply-reader.js";

/** Says where a model's server is, and how to reach it. */
export interface ConnectionOptions {
  /** The address of the server's API. The default is the provider's usual one. */
  baseURL?: string;
  /** The key for the server. Most providers send it as a bearer token. */
  apiKey?: string;
  /** More headers for each request. */
  headers?: Readonly<Record<string, string>>;
  /** Makes the requests in place of the built-in `fetch`, such as to record them. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /**
   * How long the server may send nothing. The default, ten minutes, allows for a long prefill on a CPU.
   * Embeddings and lists of models must be complete in this time.
   */
  idleTimeoutMs?: number;
}

/** The options that the providers of models share: where the server is, and what is known of the model. */
export interface ProviderOptions extends ConnectionOptions, Omit<ReplyOptions, "prompted" | "markup"> {
  /** How many tokens a prompt and its reply may have together. */
  contextWindow?: number;
  /** What the model's tokens cost, so that its usage has a cost. */
  price?: Price;
  /**
   * Whether the model may be given local-only data. By default it may if its server is on the loopback, and
   * is not a cloud provider's.
   */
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
