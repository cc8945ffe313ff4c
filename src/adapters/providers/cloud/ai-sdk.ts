import { invalidArgument, messageOf, VictorError } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import { checkOptions } from "../../../core/options.js";
import type { Message, Part } from "../../../core/ports/message.js";
import type { Model, ModelReply, ModelRequest, Usage } from "../../../core/ports/model.js";
import { withFittedHistory } from "../history/fit.js";
import { type Owner, ownData } from "../history/own-data.js";
import { rulesFor } from "../history/rules.js";
import { finishOf } from "../http/finish.js";
import { incompleteReply } from "../http/json-lines.js";
import { readRefusal, retryAfterMs } from "../http/refusal.js";
import { checkTraits, type ProviderOptions } from "../options.js";
import { CAMEL_SAMPLING, samplingFields } from "../sampling.js";
import { Drafts, effortOf, inputOf } from "./parts.js";
import { cloudRefusal } from "./refusals.js";

/** A language model of the AI SDK, versions 5 to 7. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ stream: ReadableStream<unknown> }>;
}

interface StreamPart {
  type: string;
  id?: string;
  delta?: string;
  toolCallId?: string;
  toolName?: string;
  input?: string;
  providerExecuted?: boolean;
  providerMetadata?: JsonObject;
  finishReason?: string | { unified: string; raw?: string };
  usage?: {
    inputTokens?: number | { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens?: number | { total?: number; reasoning?: number };
    cachedInputTokens?: number;
    reasoningTokens?: number;
  };
  error?: unknown;
}

/**
 * Turns a language model from any provider package of the Vercel AI SDK into a model for an agent.
 * `providerOptions` are passed on to that package.
 */
export function fromAiSdk(
  model: AiSdkModel,
  options: Pick<ProviderOptions, "contextWindow" | "price" | "local" | "providerOptions"> = {},
): Model {
  checkOptions("fromAiSdk()", options, ["contextWindow", "price", "local", "providerOptions"]);
  checkTraits(options);
  const version = model?.specificationVersion;
  if (!/^v[234]$/.test(version) || !model.doStream)
    throw invalidArgument(`fromAiSdk takes a language model of specification v2 to v4, not ${version}.`);
  const { providerOptions, ...traits } = options;
  const owner = { provider: model.provider, id: model.modelId };
  return {
    ...owner,
    ...traits,
    generate: withFittedHistory(owner, rulesFor(owner.id), async (request, { signal, onDelta }) => {
      try {
        const { stream } = await model.doStream({
          ...callOf(request, owner, version),
          providerOptions,
          abortSignal: signal,
        } as never);
        return await replyOf(
          stream.getReader() as ReadableStreamDefaultReader<StreamPart>,
          new Drafts(owner, { onDelta }),
        );
      } catch (error) {
        signal.throwIfAborted();
        throw error instanceof VictorError ? error : failureOf(error, owner);
      }
    }),
  };
}

function callOf(request: ModelRequest, owner: Owner, version: string): object {
  const { system, messages, tools, output, maxOutputTokens, thinking } = request;
  const contentOf = ({ parts }: Message) => parts.flatMap((part) => partOf(part, owner, version));
  return {
    prompt: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...messages.map((message) => ({ role: message.role, content: contentOf(message) })),
    ],
    tools: tools.length
      ? tools.map(({ name, description, parameters }) => ({
          type: "function",
          name,
          description,
          inputSchema: parameters,
        }))
      : undefined,
    toolChoice: output && tools.length ? { type: "none" } : undefined,
    responseFormat: output && { type: "json", schema: output },
    reasoning: thinking === undefined ? undefined : thinking ? effortOf(thinking) : "none",
    ...samplingFields(owner.provider, request, CAMEL_SAMPLING),
    maxOutputTokens,
  };
}

function partOf(part: Part, owner: Owner, version: string): object | object[] {
  const own = ownData<{ metadata?: JsonObject }>(part, owner);
  const providerOptions = own?.metadata;
  switch (part.type) {
    case "text":
      return { type: "text", text: part.text, providerOptions };
    case "thinking":
      return own ? { type: "reasoning", text: part.text, providerOptions } : [];
    case "tool_call":
      return {
        type: "tool-call",
        toolCallId: part.id,
        toolName: part.name,
        input: inputOf(part),
        providerOptions,
      };
    case "tool_result":
      return {
        type: "tool-result",
        toolCallId: part.id,
        toolName: part.name,
        output: { type: part.isError ? "error-text" : "text", value: part.text },
      };
    default: {
      const url = part.url ? new URL(part.url) : undefined;
      const tagged = url ? { type: "url", url } : { type: "data", data: part.data };
      return {
        type: "file",
        mediaType: part.mediaType,
        filename: part.name,
        data: version === "v4" ? tagged : (url ?? part.data),
      };
    }
  }
}

async function replyOf(reader: ReadableStreamDefaultReader<StreamPart>, drafts: Drafts): Promise<ModelReply> {
  try {
    for (let next = await reader.read(); next.value; next = await reader.read()) {
      const { type, id, delta, providerMetadata: metadata, finishReason = "", ...part } = next.value;
      if (type === "error") throw part.error;
      if (type === "finish") {
        const { unified, raw } =
          typeof finishReason === "string" ? { unified: finishReason, raw: "" } : finishReason;
        const reason = (unified === "other" && raw) || unified;
        return {
          parts: drafts.parts(),
          finish: finishOf(reason),
          usage: usageOf(part.usage),
        };
      }
      const kind = /^(?:text|reasoning)(?=-(?:start|delta|end)$)/.exec(type)?.[0];
      const isCall = type === "tool-call" && !part.providerExecuted;
      if (!kind && !isCall) continue;
      const draft = isCall
        ? Object.assign(drafts.add(drafts.size, "tool_call", part.input), {
            id: part.toolCallId,
            name: part.toolName,
          })
        : drafts.add(`${kind}:${id}`, kind === "text" ? "text" : "thinking", delta);
      if (metadata || kind === "reasoning")
        draft.data = { metadata: metadata ? JSON.parse(JSON.stringify(metadata)) : draft.data?.metadata };
    }
    throw incompleteReply();
  } finally {
    reader.cancel().catch(() => {});
  }
}

function usageOf({
  inputTokens: input,
  outputTokens: output,
  cachedInputTokens,
  reasoningTokens,
}: StreamPart["usage"] = {}): Usage {
  const read = typeof input === "object" ? input : { total: input, cacheRead: cachedInputTokens };
  const written = typeof output === "object" ? output : { total: output, reasoning: reasoningTokens };
  return {
    inputTokens: read.total ?? 0,
    outputTokens: written.total ?? 0,
    cachedTokens: read.cacheRead,
    cacheWriteTokens: read.cacheWrite,
    reasoningTokens: written.reasoning,
  };
}

/** Its errors hold the request, which may hold a key, so only their words are kept. */
function failureOf(error: unknown, { provider, id }: Owner): VictorError {
  const { statusCode, isRetryable, responseHeaders, data } = (error ?? {}) as {
    statusCode?: number;
    isRetryable?: boolean;
    responseHeaders?: Record<string, string>;
    data?: { error?: object };
  };
  const said = messageOf(error);
  const { code, advice, retryable } = readRefusal({ ...data?.error, message: said }, statusCode ?? 400, {
    name: provider,
    readRefusal: cloudRefusal,
  });
  return new VictorError(code, `${provider}:${id} failed: ${said} ${advice}`.trim(), {
    retryable: retryable || (!statusCode && !!isRetryable),
    retryAfterMs: retryAfterMs(new Headers(responseHeaders)),
  });
}
