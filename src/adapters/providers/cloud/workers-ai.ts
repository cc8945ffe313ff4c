import { messageOf } from "../../../core/errors.js";
import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import type { CallFragment } from "../chat/call-fragments.js";
import type { ChatChunk } from "../chat/decode.js";
import { MISTRAL_ID } from "../history/rules.js";
import { urlOf } from "../http/endpoint.js";
import { VLLM_SAMPLING } from "../sampling.js";
import { chatProtocol, type Dialect } from "./chat.js";
import { type CloudOptions, cloudModel, cloudOptionNames, required } from "./cloud-model.js";
import { KEYS } from "./keys.js";

/** The `AI` binding of a Worker. */
export interface WorkersAiBinding {
  run(model: never, input: never): Promise<unknown>;
}

/** The options of `workersAi()`. Give a `binding` in a Worker, or an `accountId` and an `apiKey` anywhere. */
export interface WorkersAiOptions extends CloudOptions {
  /** A Worker's AI binding, such as `env.AI`. It needs no key. */
  binding?: WorkersAiBinding;
  /** The Cloudflare account, for use with `apiKey`. The default is CLOUDFLARE_ACCOUNT_ID. */
  accountId?: string;
}

/** Its own default, 256, cuts off ordinary answers. */
const DEFAULT_OUTPUT_TOKENS = 4096;

type NativeEvent = ChatChunk & { response?: unknown; tool_calls?: CallFragment[] };

const DIALECT: Dialect = {
  sampling: VLLM_SAMPLING,
  fields: ({ maxOutputTokens = DEFAULT_OUTPUT_TOKENS, output }, _, { binding }: WorkersAiOptions) => ({
    max_tokens: maxOutputTokens,
    // The binding takes the bare schema, and no stream beside it. https://developers.cloudflare.com/workers-ai/features/json-mode/
    ...(binding &&
      output && { response_format: { type: "json_schema", json_schema: output }, stream: false }),
  }),
  // Some of its Mistral models refuse any other id.
  rules: { callId: MISTRAL_ID },
  // Older models have a shape of their own, in which a number or an object may stand for its text.
  chunk({ response, tool_calls, ...chunk }: NativeEvent) {
    const content = typeof response === "string" || response == null ? response : JSON.stringify(response);
    const calls = tool_calls?.map((call, index) => (call.function ? call : { id: `call_${index}`, ...call }));
    return chunk.choices ? chunk : { ...chunk, choices: [{ delta: { content, tool_calls: calls } }] };
  },
};

/** A model on Cloudflare Workers AI, such as `@cf/meta/llama-3.3-70b-instruct-fp8-fast`. */
export function workersAi(id: string, options: WorkersAiOptions = {}): Model {
  checkOptions("workersAi()", options, [...cloudOptionNames(), "binding", "accountId"]);
  const provider = "workers-ai";
  const { binding } = options;
  return cloudModel(provider, id, options, chatProtocol({ provider, id }, DIALECT, options), () => {
    if (binding)
      return {
        url: new URL("https://workers-ai.binding/run"),
        fetch: (_, { body }) => run(binding, JSON.parse(body as string)),
      };
    const apiKey = required(provider, "apiKey", options.apiKey, ...KEYS[provider]);
    const account = () =>
      encodeURIComponent(required(provider, "accountId", options.accountId, "CLOUDFLARE_ACCOUNT_ID"));
    return {
      url: urlOf(
        options.baseURL ?? `https://api.cloudflare.com/client/v4/accounts/${account()}/ai/v1`,
        "/chat/completions",
      ),
      apiKey,
    };
  });
}

/** The binding as if it were `fetch`. Some models answer a request for a stream with the whole reply. */
async function run(
  binding: WorkersAiBinding,
  { model, stream_options: _, ...input }: Record<string, unknown>,
): Promise<Response> {
  try {
    const answer = await binding.run(model as never, input as never);
    return new Response(answer instanceof ReadableStream ? answer : `${JSON.stringify(answer)}\n[DONE]\n`);
  } catch (error) {
    const message = messageOf(error);
    const status = /capacity|rate limit/i.test(message)
      ? 429
      : /neurons|allocation/i.test(message)
        ? 402
        : /internal|timeout/i.test(message)
          ? 500
          : 400;
    return Response.json({ error: { message } }, { status });
  }
}
