// Google's generateContent protocol.

import { getOwn, type Json, setOwn } from "../../../core/json.js";
import type { Message, Part } from "../../../core/ports/message.js";
import type { ModelReply, Thinking } from "../../../core/ports/model.js";
import { effortFor } from "../efforts.js";
import { type Owner, ownData } from "../history/own-data.js";
import { rulesFor, UNSIGNED } from "../history/rules.js";
import { filtered, finishOf } from "../http/finish.js";
import { incompleteReply } from "../http/json-lines.js";
import { CAMEL_SAMPLING, samplingFields } from "../sampling.js";
import type { CloudOptions, Decoder, Protocol } from "./cloud-model.js";
import { alternating, Drafts, effortOf, inputOf, THINKING_TOKENS } from "./parts.js";

type Own = { thoughtSignature?: string; id?: string };

export function geminiProtocol(owner: Owner, options: CloudOptions): Protocol {
  const version = Number(
    /gemini-(\d+(?:\.\d+)?)/.exec(owner.id)?.[1] ?? (owner.id.includes("gemini") ? 9 : 0),
  );
  return {
    rules: rulesFor(owner.id),
    body(request) {
      const { system, messages, tools, output, maxOutputTokens, thinking } = request;
      const declarations = tools.map(({ name, description, parameters }) => ({
        name,
        description,
        parametersJsonSchema: parameters,
      }));
      const turns = messages.map((message, index) => ({
        role: message.role === "assistant" ? "model" : "user",
        blocks: partsOf(message, messages[index - 1], owner, version >= 3),
      }));
      // Older models refuse a schema beside tools.
      const schema = version >= 3 || !tools.length ? output : undefined;
      const thinks = thinking !== undefined && (options.reasoning ?? version >= 2.5);
      return {
        contents: alternating(turns).map(({ role, blocks }) => ({ role, parts: blocks })),
        systemInstruction: system ? { parts: [{ text: system }] } : undefined,
        tools: tools.length ? [{ functionDeclarations: declarations }] : undefined,
        toolConfig: output && tools.length ? { functionCallingConfig: { mode: "NONE" } } : undefined,
        generationConfig: {
          ...samplingFields(owner.provider, request, CAMEL_SAMPLING),
          maxOutputTokens,
          responseMimeType: schema && "application/json",
          responseJsonSchema: schema,
          thinkingConfig: thinks ? thinkingConfigOf(thinking, version, owner.id) : undefined,
        },
      };
    },
    decoder: (_, call) => decoderOf(new Drafts(owner, call)),
  };
}

/** Gemini 2.5 Pro and all later models cannot stop thinking, so they get their least. */
function thinkingConfigOf(thinking: Thinking, version: number, id: string): object {
  const includeThoughts = !!thinking;
  if (version >= 3)
    return {
      includeThoughts,
      thinkingLevel: effortFor(id, thinking).replace("none", "low").toUpperCase(),
    };
  return {
    includeThoughts,
    thinkingBudget: thinking ? THINKING_TOKENS[effortOf(thinking)] : id.includes("pro") ? 128 : 0,
  };
}

function partsOf(
  { parts }: Message,
  before: Message | undefined,
  owner: Owner,
  signsCalls: boolean,
): object[] {
  const callsIn = (list: readonly Part[] = []) => list.filter(({ type }) => type === "tool_call");
  return parts.flatMap((part, index): object | object[] => {
    const { thoughtSignature, id } = ownData<Own>(part, owner) ?? {};
    switch (part.type) {
      case "text":
        return part.text || thoughtSignature ? { text: part.text, thoughtSignature } : [];
      case "thinking":
        return thoughtSignature ? { text: part.text, thought: true, thoughtSignature } : [];
      case "tool_call": {
        const standIn = signsCalls && part === callsIn(parts)[0] ? UNSIGNED : undefined;
        return {
          functionCall: { id, name: part.name, args: inputOf(part) },
          thoughtSignature: thoughtSignature ?? standIn,
        };
      }
      case "tool_result": {
        const call = callsIn(before?.parts)[index];
        const response = part.isError ? { error: part.text } : { output: part.text };
        return { functionResponse: { id: call && ownData<Own>(call, owner)?.id, name: part.name, response } };
      }
      default:
        return part.url
          ? { fileData: { mimeType: part.mediaType, fileUri: part.url } }
          : { inlineData: { mimeType: part.mediaType, data: part.data } };
    }
  });
}

interface PartialArgument {
  jsonPath: string;
  stringValue?: string;
  numberValue?: number;
  boolValue?: boolean;
}

interface GeminiPart {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name?: string; args?: object; partialArgs?: PartialArgument[] };
}

interface GeminiEvent {
  candidates?: { content?: { parts?: GeminiPart[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: {
    promptTokenCount?: number;
    candidatesTokenCount?: number;
    thoughtsTokenCount?: number;
    cachedContentTokenCount?: number;
    toolUsePromptTokenCount?: number;
  };
}

function decoderOf(drafts: Drafts): Decoder<GeminiEvent> {
  const inputs = new Map<number, object>();
  let reason = "";
  let counts: NonNullable<GeminiEvent["usageMetadata"]> = {};

  function take({ text, thought, thoughtSignature, functionCall: call }: GeminiPart): void {
    let key = drafts.size - 1;
    const type = call ? "tool_call" : thought ? "thinking" : "text";
    // Text goes on in the part before it, until a signature closes that.
    const goesOn = drafts.get(key)?.type === type && (call ? !call.name : !drafts.get(key)?.data);
    if (!goesOn && (call ? !call.name : !text && !thoughtSignature)) return;
    const draft = drafts.add(goesOn ? key : ++key, type, text);
    if (thoughtSignature || call?.id) draft.data = { thoughtSignature, id: call?.id };
    if (call?.name) Object.assign(draft, { id: call.id, name: call.name });
    if (call?.name) inputs.set(key, call.args ?? {});
    for (const piece of call?.partialArgs ?? []) setAt(inputs.get(key) as object, piece);
  }

  return {
    push({ candidates: [candidate] = [], promptFeedback, usageMetadata }) {
      counts = { ...counts, ...usageMetadata };
      if (promptFeedback?.blockReason) throw filtered(promptFeedback.blockReason);
      reason = candidate?.finishReason ?? reason;
      for (const part of candidate?.content?.parts ?? []) take(part);
    },
    end(): ModelReply {
      if (!reason) throw incompleteReply();
      for (const [key, input] of inputs) drafts.add(key, "tool_call", JSON.stringify(input));
      const {
        promptTokenCount = 0,
        toolUsePromptTokenCount = 0,
        candidatesTokenCount = 0,
        thoughtsTokenCount: thoughts,
      } = counts;
      return {
        parts: drafts.parts(),
        finish: finishOf(reason),
        usage: {
          inputTokens: promptTokenCount + toolUsePromptTokenCount,
          outputTokens: candidatesTokenCount + (thoughts ?? 0),
          cachedTokens: counts.cachedContentTokenCount,
          reasoningTokens: thoughts,
        },
      };
    },
  };
}

/** Vertex streams arguments as values at paths such as `$.stops[0].city`, and a text in pieces. */
function setAt(input: object, { jsonPath, stringValue, numberValue, boolValue }: PartialArgument): void {
  const steps = Array.from(
    jsonPath.matchAll(/\.([^.[]+)|\['([^']*)'\]|\[(\d{1,4})\]/g),
    ([, name, quoted, index]) => ({ key: name ?? quoted ?? index ?? "", inList: !!index }),
  );
  let holder = input as Record<string, Json>;
  for (const [place, { key }] of steps.entries()) {
    const [old, next] = [getOwn(holder, key), steps[place + 1]];
    const leaf =
      stringValue === undefined ? (numberValue ?? boolValue ?? null) : `${old ?? ""}${stringValue}`;
    setOwn(holder, key, next ? (old ?? (next.inList ? [] : {})) : leaf);
    holder = getOwn(holder, key) as Record<string, Json>;
  }
}
