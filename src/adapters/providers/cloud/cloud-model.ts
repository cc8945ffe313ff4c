import { variable } from "#variables";
import type { MaybePromise } from "../../../core/async.js";
import { invalidArgument, VictorError } from "../../../core/errors.js";
import type { Model, ModelCall, ModelReply, ModelRequest } from "../../../core/ports/model.js";
import { withLearntThinking } from "../efforts.js";
import { bodyOf } from "../history/encoded.js";
import { withFittedHistory } from "../history/fit.js";
import type { HistoryRules } from "../history/rules.js";
import { endpoint } from "../http/endpoint.js";
import type { ErrorBody } from "../http/refusal.js";
import {
  type ConnectionOptions,
  checkTraits,
  type ProviderOptions,
  providerOptionNames,
} from "../options.js";
import { cloudRefusal } from "./refusals.js";

/** The options that every provider of hosted models takes. */
export interface CloudOptions extends ProviderOptions {
  /** Whether the model accepts a reasoning effort. By default that is judged from its name. */
  reasoning?: boolean;
  /** Set it to false to send nothing that steers the vendor's prompt cache. The default is true. */
  promptCache?: boolean;
}

export const cloudOptionNames = () => [...providerOptionNames(), "reasoning", "promptCache"] as const;

export interface Connection extends Pick<ConnectionOptions, "apiKey" | "headers" | "fetch"> {
  url: URL;
}

/** Builds a reply from the events of a stream. */
export interface Decoder<Event = never> {
  /** Returns the failure that the event reports, if it does. */
  push(event: Event): ErrorBody | undefined | void;
  /** `sawDone` says whether the stream ended in `[DONE]`. */
  end(sawDone: boolean): ModelReply;
}

/** One model's way of writing requests and reading replies. */
export interface Protocol {
  rules: HistoryRules;
  body(request: ModelRequest, call: ModelCall): object;
  decoder(request: ModelRequest, call: ModelCall): Decoder;
}

/** `connect` runs for each request, so that a key is read when it is needed, and a token can be renewed. */
export function cloudModel(
  provider: string,
  id: string,
  options: CloudOptions,
  protocol: Protocol,
  connect: (signal: AbortSignal) => MaybePromise<Connection>,
): Model {
  const { contextWindow, price, local = false, providerOptions } = options;
  if (typeof id !== "string" || !id) throw invalidArgument(`${provider} needs the id of a model.`);
  checkTraits(options);
  const vendor = { name: provider, whenDown: "Check the network and baseURL.", readRefusal: cloudRefusal };
  const generate: Model["generate"] = async (request, call) => {
    const { url, headers, ...connection } = await connect(call.signal);
    const post = endpoint(vendor, url, {
      ...options,
      apiKey: undefined,
      ...connection,
      headers: { ...headers, ...options.headers },
    });
    const body = bodyOf({ ...protocol.body(request, call), ...providerOptions });
    const decoder = protocol.decoder(request, call);
    return decoder.end(await post(body, call.signal, decoder.push));
  };
  return {
    provider,
    id,
    contextWindow,
    price,
    local,
    cache: "prompt",
    generate: withFittedHistory({ provider, id }, protocol.rules, withLearntThinking(generate)),
  };
}

/** What the option gives, or else the first of these variables that is set. */
export function setting(given: string | undefined, ...variables: readonly string[]): string | undefined {
  return variables.reduce((found, name) => found ?? variable(name), given?.trim() || undefined);
}

export function required(
  provider: string,
  option: string,
  given: string | undefined,
  ...variables: readonly string[]
): string {
  const found = setting(given, ...variables);
  if (found) return found;
  const code = option === "apiKey" ? "missing_key" : "invalid_argument";
  throw new VictorError(code, `${provider} needs \`${option}\`. Pass it, or set ${variables.join(" or ")}.`);
}

/** A name that becomes part of a host, where a dot or a slash would send the key elsewhere. */
export function hostLabel(name: string, what: string): string {
  if (/^[a-z\d-]+$/i.test(name)) return name;
  throw invalidArgument(`The ${what} must be letters, digits and dashes, not "${name}".`);
}
