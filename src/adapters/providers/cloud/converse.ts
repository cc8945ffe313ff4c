// Amazon Bedrock's Converse protocol.

import { invalidArgument } from "../../../core/errors.js";
import type { MediaPart, Part } from "../../../core/ports/message.js";
import type { ModelReply } from "../../../core/ports/model.js";
import { type Owner, ownData } from "../history/own-data.js";
import { PLAIN_ID, rulesFor } from "../history/rules.js";
import { tagOf } from "../history/texts.js";
import { finishOf } from "../http/finish.js";
import { incompleteReply } from "../http/json-lines.js";
import { samplingFields, TOP_P } from "../sampling.js";
import { claudeSettings, isBreakpoint } from "./claude.js";
import type { CloudOptions, Decoder, Protocol } from "./cloud-model.js";
import { alternating, Drafts, inputOf } from "./parts.js";

const CACHE_POINT = { cachePoint: { type: "default" } };
/** The others refuse a request that has a cache point. */
const CACHING_MODELS = /amazon\.nova|claude-(?!3-(?:haiku|sonnet|opus|5-sonnet)|v2|instant)/;
const FORMATS: Record<string, string> = {
  plain: "txt",
  markdown: "md",
  jpg: "jpeg",
  msword: "doc",
  document: "docx",
  sheet: "xlsx",
  excel: "xls",
};

export function converseProtocol(owner: Owner, options: CloudOptions): Protocol {
  const caches = options.promptCache ?? CACHING_MODELS.test(owner.id);
  // Nova refuses one after a tool's result or a picture. https://github.com/aws-samples/bedrock-engineer/pull/71
  const mayFollow = (block = {}) => "text" in block || !owner.id.includes("nova");
  const cached = (blocks: object[]) =>
    caches && mayFollow(blocks.at(-1)) ? [...blocks, CACHE_POINT] : blocks;
  return {
    rules: rulesFor(owner.id, { callId: PLAIN_ID }),
    body(request) {
      const { system, messages, tools } = request;
      const claude = owner.id.includes("claude")
        ? claudeSettings(request, owner, options.reasoning)
        : undefined;
      const { effort, schema, thinking } = claude ?? {};
      const { temperature, top_p, top_k } =
        claude?.sampling ?? samplingFields(owner.provider, request, TOP_P);
      const more = (thinking || top_k) && { thinking, output_config: effort && { effort }, top_k };
      const turns = alternating(
        messages.map(({ role, parts }) => ({
          role: role === "assistant" ? role : "user",
          blocks: parts.flatMap((part) => blocksOf(part, owner, tools.length > 0)),
        })),
      );
      const specs = tools.map(({ name, description, parameters }) => ({
        toolSpec: { name, description: description || undefined, inputSchema: { json: parameters } },
      }));
      const textFormat = schema && {
        type: "json_schema",
        structure: { jsonSchema: { name: "output", schema: JSON.stringify(schema) } },
      };
      return {
        messages: turns.map(({ role, blocks }, index) => ({
          role,
          content: isBreakpoint(index, turns) && role === "user" ? cached(blocks) : blocks,
        })),
        system: system ? cached([{ text: system }]) : undefined,
        toolConfig: specs.length ? { tools: specs } : undefined,
        inferenceConfig: {
          maxTokens: claude?.maxTokens ?? request.maxOutputTokens,
          temperature,
          topP: top_p,
        },
        additionalModelRequestFields: more,
        outputConfig: textFormat && { textFormat },
      };
    },
    decoder: (_, call) => decoderOf(new Drafts(owner, call)),
  };
}

/** With no tools on offer it refuses calls and results, so those of earlier turns go as text. */
function blocksOf(part: Part, owner: Owner, hasTools: boolean): object[] {
  switch (part.type) {
    case "text":
      return part.text.trim() ? [{ text: part.text }] : [];
    case "thinking": {
      const { signature, redactedContent } =
        ownData<{ signature?: string; redactedContent?: string }>(part, owner) ?? {};
      if (redactedContent) return [{ reasoningContent: { redactedContent } }];
      return signature ? [{ reasoningContent: { reasoningText: { text: part.text, signature } } }] : [];
    }
    case "tool_call":
      return [
        hasTools
          ? { toolUse: { toolUseId: part.id, name: part.name, input: inputOf(part) } }
          : { text: `${part.name}(${part.arguments})` },
      ];
    case "tool_result": {
      const text = (part.isError ? "Error: " : "") + (part.text.trim() ? part.text : "(empty)");
      return [
        hasTools
          ? { toolResult: { toolUseId: part.id, content: [{ text }] } }
          : { text: `Result of ${part.name}: ${text}` },
      ];
    }
    default:
      return [mediaOf(part)];
  }
}

function mediaOf({ type, mediaType, data, url }: MediaPart): object {
  if (!data && !url?.startsWith("s3://"))
    throw invalidArgument("Bedrock takes images and files as `data`, or by an s3:// URL.");
  const kind = /[a-z]+$/.exec(mediaType)?.[0] ?? "";
  const media = {
    format: FORMATS[kind] ?? kind,
    source: data ? { bytes: data } : { s3Location: { uri: url } },
  };
  // A document needs a plain name that no other in the request has.
  return type === "image"
    ? { image: media }
    : { document: { ...media, name: `file-${tagOf(`${data?.length}${(data ?? url)?.slice(-2000)}`)}` } };
}

interface ConverseEvent {
  contentBlockStart?: {
    contentBlockIndex: number;
    start?: { toolUse?: { toolUseId: string; name: string } };
  };
  contentBlockDelta?: {
    contentBlockIndex: number;
    delta?: {
      text?: string;
      toolUse?: { input?: string };
      reasoningContent?: { text?: string; signature?: string; redactedContent?: string };
    };
  };
  messageStop?: { stopReason: string };
  metadata?: {
    usage?: {
      inputTokens?: number;
      outputTokens?: number;
      cacheReadInputTokens?: number;
      cacheWriteInputTokens?: number;
    };
  };
}

function decoderOf(drafts: Drafts): Decoder<ConverseEvent> {
  let reason = "";
  let counts: NonNullable<ConverseEvent["metadata"]> | undefined;
  return {
    push({ contentBlockStart: opening, contentBlockDelta: piece, messageStop, metadata }) {
      reason = messageStop?.stopReason ?? reason;
      counts = metadata ?? counts;
      const call = opening?.start?.toolUse;
      if (call)
        Object.assign(drafts.add(opening.contentBlockIndex, "tool_call"), {
          id: call.toolUseId,
          name: call.name,
        });

      const { text, toolUse, reasoningContent } = piece?.delta ?? {};
      const key = piece?.contentBlockIndex;
      if (text) drafts.add(key, "text", text);
      if (toolUse && drafts.get(key)) drafts.add(key, "tool_call", toolUse.input);
      if (reasoningContent) {
        const { text: thought, ...signed } = reasoningContent;
        const draft = drafts.add(key, "thinking", thought);
        if (signed.signature || signed.redactedContent) draft.data = signed;
      }
    },
    end(): ModelReply {
      // The usage comes last, and a reply without it would pass for free.
      if (!reason || !counts) throw incompleteReply();
      const {
        inputTokens = 0,
        outputTokens = 0,
        cacheReadInputTokens: read,
        cacheWriteInputTokens: written,
      } = counts.usage ?? {};
      return {
        parts: drafts.parts(),
        finish: finishOf(reason),
        usage: {
          inputTokens: inputTokens + (read ?? 0) + (written ?? 0),
          outputTokens,
          cachedTokens: read,
          cacheWriteTokens: written,
        },
      };
    },
  };
}
