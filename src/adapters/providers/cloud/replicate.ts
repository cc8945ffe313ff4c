import { createParser, type EventSourceMessage, type EventSourceParser } from "eventsource-parser";
import { invalidArgument } from "../../../core/errors.js";
import { checkOptions } from "../../../core/options.js";
import { textOf } from "../../../core/ports/message.js";
import type { Model, ModelRequest } from "../../../core/ports/model.js";
import { withFittedHistory } from "../history/fit.js";
import { answerFrom, endpoint, urlOf } from "../http/endpoint.js";
import { incompleteReply, MAX_OBJECT_LENGTH, replyTooLarge } from "../http/json-lines.js";
import { patientFetch } from "../http/patient-fetch.js";
import { checkTraits } from "../options.js";
import { samplingFields, VLLM_SAMPLING } from "../sampling.js";
import { promptedTools } from "../text/prompted-tools.js";
import { type CloudOptions, cloudOptionNames, required } from "./cloud-model.js";
import { KEYS } from "./keys.js";
import { cloudRefusal } from "./refusals.js";

const VENDOR = { name: "replicate", whenDown: "Check the network and baseURL.", readRefusal: cloudRefusal };

interface Prediction {
  id: string;
  urls?: { stream?: string };
  metrics?: { input_token_count?: number; output_token_count?: number };
}

/**
 * A language model on Replicate, as `owner/name` or `owner/name:version`. It takes one prompt, so a thread
 * goes as a transcript and tools go in the prompt. `providerOptions` are more of the model's inputs.
 */
export function replicate(id: string, options: CloudOptions = {}): Model {
  checkOptions("replicate()", options, cloudOptionNames());
  checkTraits(options);
  const [, name, version] = /^([\w.-]+\/[\w.-]+)(?::(\w+))?$/.exec(id) ?? [];
  if (!name) throw invalidArgument(`A model on Replicate is owner/name or owner/name:version, not "${id}".`);
  const {
    baseURL = "https://api.replicate.com/v1",
    fetch: send = patientFetch,
    contextWindow,
    price,
    idleTimeoutMs,
  } = options;

  async function ask(path: string, body?: object, signal?: AbortSignal): Promise<Prediction> {
    const apiKey = required(VENDOR.name, "apiKey", options.apiKey, ...KEYS.replicate);
    const request = endpoint(VENDOR, urlOf(baseURL, path), { ...options, apiKey }, "whole");
    const answer = (await answerFrom(request, body, signal)) as Prediction | undefined;
    if (answer?.id) return answer;
    throw incompleteReply();
  }

  async function fetchEvents(url: string, init: RequestInit): Promise<Response> {
    const response = await send(url, { ...init, headers: { accept: "text/event-stream" } });
    return response.ok
      ? new Response(response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(eventsAsLines()))
      : response;
  }

  return promptedTools({
    provider: VENDOR.name,
    id,
    contextWindow,
    price,
    local: options.local,
    generate: withFittedHistory({ provider: VENDOR.name, id }, {}, async (request, { signal, onDelta }) => {
      const input = { ...inputOf(request), ...options.providerOptions };
      const prediction = await ask(
        version ? "/predictions" : `/models/${name}/predictions`,
        { version, input },
        signal,
      );
      const own = `/predictions/${encodeURIComponent(prediction.id)}`;
      let text = "";
      try {
        if (!prediction.urls?.stream)
          throw invalidArgument(`${id} does not stream text. Choose a language model.`);
        // That address is on another host, and needs no key.
        const follow = endpoint(VENDOR, new URL(prediction.urls.stream), {
          fetch: fetchEvents,
          idleTimeoutMs,
        });
        const hasEnded = await follow(undefined, signal, ({ output }: { output: string }) => {
          text += output;
          onDelta("content", output);
        });
        if (!hasEnded) throw incompleteReply();
      } catch (error) {
        // It would run, and be billed, to its end.
        await ask(`${own}/cancel`, {}, AbortSignal.timeout(5000)).catch(() => {});
        throw error;
      }
      const { input_token_count = 0, output_token_count = 0 } =
        (await ask(own, undefined, signal).catch(() => undefined))?.metrics ?? {};
      const isCut = output_token_count >= (request.maxOutputTokens ?? Infinity);
      return {
        parts: [{ type: "text", text }],
        finish: isCut ? "length" : "stop",
        usage: { inputTokens: input_token_count, outputTokens: output_token_count },
      };
    }),
  });
}

function inputOf(request: ModelRequest): object {
  const { system, messages, maxOutputTokens } = request;
  if (messages.some(({ parts }) => parts.some((part) => "mediaType" in part))) {
    throw invalidArgument(
      "Models on Replicate take only text here. Give an image as its own input, in providerOptions.",
    );
  }
  const turns = messages.map(
    ({ role, parts }) => `${role === "user" ? "User" : "Assistant"}: ${textOf(parts)}`,
  );
  const prompt =
    messages.length === 1 ? textOf(messages[0]?.parts ?? []) : [...turns, "Assistant:"].join("\n\n");
  return {
    prompt,
    system_prompt: system,
    ...samplingFields("replicate", request, VLLM_SAMPLING),
    max_tokens: maxOutputTokens,
  };
}

/** Its events hold plain text. They become JSON Lines, which end in `[DONE]` unless the prediction was cancelled. */
function eventsAsLines(): TransformStream<string, Uint8Array> {
  let parser: EventSourceParser;
  return new TransformStream({
    start(controller) {
      const send = (line: string) => controller.enqueue(new TextEncoder().encode(`${line}\n`));
      parser = createParser({
        maxBufferSize: MAX_OBJECT_LENGTH,
        onEvent: (event) => send(lineOf(event)),
        // A comment shows that the server is alive, so the wait for it starts again.
        onComment: () => send(""),
        onError({ type }) {
          if (type === "max-buffer-size-exceeded") throw replyTooLarge();
        },
      });
    },
    transform: (chunk) => parser.feed(chunk),
  });
}

function lineOf({ event, data }: EventSourceMessage): string {
  if (event === "output" || event === "error") return JSON.stringify({ [event]: data });
  return event === "done" && !data.includes("reason") ? "[DONE]" : "";
}
