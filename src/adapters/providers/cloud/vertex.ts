import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { urlOf } from "../http/endpoint.js";
import {
  type CloudOptions,
  cloudModel,
  cloudOptionNames,
  hostLabel,
  type Protocol,
  required,
  setting,
} from "./cloud-model.js";
import { geminiProtocol } from "./gemini.js";
import { KEYS } from "./keys.js";
import { messagesProtocol } from "./messages.js";
import { readServiceAccount, serviceAccountTokens } from "./service-account.js";

/** The options of `vertex()`: those of every hosted model, and the Google Cloud project and its sign-in. */
export interface VertexOptions extends CloudOptions {
  /**
   * The id of the Google Cloud project. The default is GOOGLE_CLOUD_PROJECT, or else the service account's.
   */
  project?: string;
  /** The region. The default is GOOGLE_CLOUD_LOCATION, or else `global`. */
  location?: string;
  /** Gives an OAuth token before each request. One that does not change can be the `apiKey`. */
  accessToken?: () => string | Promise<string>;
  /** The text of a service account's JSON key, from which tokens are made. */
  serviceAccount?: string;
}

/** A Gemini or Claude model on Google Cloud's Vertex AI. */
export function vertex(id: string, options: VertexOptions = {}): Model {
  checkOptions("vertex()", options, [
    ...cloudOptionNames(),
    "project",
    "location",
    "accessToken",
    "serviceAccount",
  ]);
  const provider = "vertex";
  const isClaude = `${id}`.startsWith("claude");
  const protocol = isClaude
    ? onVertex(messagesProtocol({ provider, id }, options))
    : geminiProtocol({ provider, id }, options);
  const tokenFor = serviceAccountTokens(options);

  return cloudModel(provider, id, options, protocol, async (signal) => {
    const given =
      (await options.accessToken?.()) ??
      (options.serviceAccount ? undefined : setting(options.apiKey, KEYS.vertex[0]));
    const account = given
      ? undefined
      : readServiceAccount(required(provider, "apiKey", options.serviceAccount, ...KEYS.vertex));
    const project = required(
      provider,
      "project",
      setting(options.project, "GOOGLE_CLOUD_PROJECT") ?? account?.project_id,
      "GOOGLE_CLOUD_PROJECT",
    );
    const location = hostLabel(setting(options.location, "GOOGLE_CLOUD_LOCATION") ?? "global", "location");

    const [publisher, method] = isClaude
      ? ["anthropic", "streamRawPredict"]
      : ["google", "streamGenerateContent"];
    const model = encodeURIComponent(id).replace("%40", "@");
    const path = `/projects/${encodeURIComponent(project)}/locations/${location}/publishers/${publisher}/models/${model}:${method}`;
    const url = urlOf(options.baseURL ?? `https://${hostOf(location)}/v1`, path);
    if (!isClaude) url.searchParams.set("alt", "sse");
    return { url, apiKey: account ? await tokenFor(account, signal) : given };
  });
}

function hostOf(location: string): string {
  if (location === "global") return "aiplatform.googleapis.com";
  return location.length === 2
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
}

function onVertex({ body, ...rest }: Protocol): Protocol {
  return {
    ...rest,
    body: (...args) => ({ ...body(...args), model: undefined, anthropic_version: "vertex-2023-10-16" }),
  };
}
