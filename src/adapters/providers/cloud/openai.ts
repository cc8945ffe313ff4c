import { checkChoice, checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { effortFor } from "../efforts.js";
import { PLAIN_ID } from "../history/rules.js";
import { urlOf } from "../http/endpoint.js";
import { chatProtocol, type Dialect } from "./chat.js";
import {
  type CloudOptions,
  type Connection,
  cloudModel,
  cloudOptionNames,
  hostLabel,
  required,
  setting,
} from "./cloud-model.js";
import { KEYS } from "./keys.js";
import { REASONING_MODELS, responsesProtocol } from "./responses.js";

/** The options of `openai()`: those of every hosted model, and which of OpenAI's APIs to use. */
export interface OpenAIOptions extends CloudOptions {
  /**
   * The Responses API or Chat Completions. The default is `responses`, which alone keeps the model's
   * reasoning from one step to the next.
   */
  api?: "responses" | "chat";
}

/** The options of `azure()`: those of `openai()`, and the Azure resource and its sign-in. */
export interface AzureOptions extends OpenAIOptions {
  /** The name before `.openai.azure.com`, in place of `baseURL`. */
  resource?: string;
  /** Gives a Microsoft Entra token, in place of `apiKey`. It is asked before each request. */
  accessToken?: () => string | Promise<string>;
}

const CHAT: Dialect = {
  reasoning: [REASONING_MODELS, (thinking, id) => ({ reasoning_effort: effortFor(id, thinking) })],
  cacheKey: true,
  rules: { callId: PLAIN_ID },
  hasFixedSampling: (id, { reasoning = REASONING_MODELS.test(id) }) => reasoning,
  fields: ({ maxOutputTokens }) => ({ max_tokens: undefined, max_completion_tokens: maxOutputTokens }),
};

function modelOn(
  provider: string,
  id: string,
  options: OpenAIOptions,
  connect: (path: string) => Connection | Promise<Connection>,
): Model {
  checkChoice("api", options.api, ["responses", "chat"]);
  const isChat = options.api === "chat";
  const protocol = isChat
    ? chatProtocol({ provider, id }, CHAT, options)
    : responsesProtocol({ provider, id }, options);
  return cloudModel(provider, id, options, protocol, () =>
    connect(isChat ? "/chat/completions" : "/responses"),
  );
}

/** A model through OpenAI's own API. The key is `apiKey`, or else OPENAI_API_KEY. */
export function openai(modelId: string, options: OpenAIOptions = {}): Model {
  checkOptions("openai()", options, [...cloudOptionNames(), "api"]);
  return modelOn("openai", modelId, options, (path) => ({
    url: urlOf(options.baseURL ?? "https://api.openai.com/v1", path),
    apiKey: required("openai", "apiKey", options.apiKey, ...KEYS.openai),
  }));
}

/** A model on Azure OpenAI, by the name of its deployment. Set `reasoning` if that name does not begin with the model's. */
export function azure(deployment: string, options: AzureOptions = {}): Model {
  checkOptions("azure()", options, [...cloudOptionNames(), "api", "resource", "accessToken"]);
  const { resource, accessToken } = options;
  return modelOn("azure", deployment, options, async (path) => {
    const credential = accessToken
      ? { apiKey: await accessToken() }
      : { headers: { "api-key": required("azure", "apiKey", options.apiKey, ...KEYS.azure) } };
    const named =
      setting(resource) && `https://${hostLabel(resource as string, "resource")}.openai.azure.com`;
    const base = required("azure", "resource", options.baseURL ?? named, "AZURE_OPENAI_ENDPOINT");
    // The portal shows the endpoint without its path.
    return {
      url: urlOf(base.replace(/^(https?:\/\/[^/]+)(?:\/openai)?\/?$/, "$1/openai/v1"), path),
      ...credential,
    };
  });
}
