// A tool's result as MCP writes it, and as our tools return it.
import type { CallToolResult } from "@modelcontextprotocol/server";
import * as v from "valibot";
import { resultText } from "../../core/agent/session.js";
import { VictorError } from "../../core/errors.js";
import { canonicalJson, isPlainObject } from "../../core/json.js";
import type { MediaPart } from "../../core/ports/message.js";

/** What providers take. Any other type would fail the model's next request. */
const PICTURE = /^image\/(?:png|jpeg|gif|webp)$/;
const DOCUMENT = /^(?:application\/pdf|text\/.+)$/;
const PARTS = v.array(
  v.union([
    v.string(),
    v.object({ type: v.picklist(["image", "file"]), mediaType: v.string(), data: v.string() }),
  ]),
);

interface Content {
  type?: string;
  text?: string;
  uri?: string;
  mimeType?: string;
  data?: string;
  blob?: string;
  resource?: Content;
}

export interface Reply {
  content?: Content[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** Text, structured data, or a list of text and attachments. It throws a result that is an error. */
export function outputOf({ content = [], structuredContent, isError }: Reply): unknown {
  if (!content.length && !isError) return structuredContent;
  const parts = content.map(partOf);
  if (structuredContent !== undefined && !repeats(structuredContent, content)) {
    const attached = new Set(content.flatMap((item) => bytesOf(item) ?? []));
    parts.push(
      JSON.stringify(structuredContent, (_, value) => (attached.has(value) ? "[attachment]" : value)),
    );
  }
  const texts = parts.filter((part) => typeof part === "string");
  if (isError)
    throw new VictorError("service_failed", texts.join("\n") || "The tool failed, and gave no reason.");
  return texts.length === parts.length ? texts.join("\n") : parts;
}

const bytesOf = ({ data, resource }: Content) => data ?? resource?.blob;

function partOf(item: Content): string | MediaPart {
  const { text, uri, mimeType = "" } = item.resource ?? item;
  const data = bytesOf(item);
  if (text !== undefined) return text;
  if (data === undefined) return uri ?? `[The ${item.type} is left out.]`;
  const mediaType = mimeType.toLowerCase().replace(/;.*/, "").replace("image/jpg", "image/jpeg");
  if (PICTURE.test(mediaType)) return { type: "image", mediaType, data };
  if (DOCUMENT.test(mediaType)) return { type: "file", mediaType, data };
  return `[The ${uri ?? item.type} is left out, since its type is ${mimeType || "unknown"}.]`;
}

/** Servers should send their data as text too. Many wrap a plain result in an object with one key. */
function repeats(structured: unknown, content: Content[]): boolean {
  const values = isPlainObject(structured) ? Object.values(structured) : [];
  const texts = content.map(({ text = "" }) => text);
  const read = texts.map(parsedOrSame);
  const said = new Set([content, read, ...texts, ...read].map((value) => canonicalJson(value)));
  return [structured, ...(values.length === 1 ? values : [])].some((value) => said.has(canonicalJson(value)));
}

function parsedOrSame(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The output of one of our tools, for a client. */
export function contentOf(output: unknown): CallToolResult["content"] {
  if (!v.is(PARTS, output) || output.every((part) => typeof part === "string"))
    return [{ type: "text", text: resultText(output) }];
  return (output as (string | MediaPart)[]).map((part, index) => {
    if (typeof part === "string") return { type: "text", text: part };
    const { mediaType: mimeType, data = "", name = `${index}` } = part;
    if (mimeType.startsWith("image/")) return { type: "image", mimeType, data };
    if (mimeType.startsWith("audio/")) return { type: "audio", mimeType, data };
    return {
      type: "resource",
      resource: { uri: `attachment:${encodeURIComponent(name)}`, mimeType, blob: data },
    };
  });
}
