import { toBase64 } from "../bytes.js";
import { invalidArgument } from "../errors.js";
import { toJson } from "../json.js";
import type { MediaPart, TextPart, UserPart } from "../ports/message.js";

/** An image or file, as bytes, as base64 or by URL. */
type MediaInput = Omit<MediaPart, "data"> & { readonly data?: string | ArrayBuffer | ArrayBufferView };

/** What a user says: text, or a list of text, images and files. */
export type AgentInput = string | readonly (string | TextPart | MediaInput)[];

export function partsOf(input: AgentInput): UserPart[] {
  const parts = [input].flat().map(toPart);
  if (parts.every((part) => part.type === "text" && !part.text.trim())) {
    throw invalidArgument("The input is empty. Give the agent some text, an image or a file.");
  }
  return toJson(parts, "input");
}

function toPart(part: string | TextPart | MediaInput): UserPart {
  if (typeof part === "string") return { type: "text", text: part };
  if (part?.type === "text" && typeof part.text === "string") return part;
  if ((part?.type === "image" || part?.type === "file") && part.mediaType && (part.data || part.url)) {
    return { ...part, data: base64Of(part.data) };
  }
  throw invalidArgument(
    'Input is text, or a list of text and { type: "image" | "file", mediaType, data | url }.',
  );
}

function base64Of(data: MediaInput["data"]): string | undefined {
  if (data === undefined || typeof data === "string") return data;
  const bytes = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data instanceof ArrayBuffer ? data : new ArrayBuffer(0));
  if (bytes.length) return toBase64(bytes);
  throw invalidArgument(
    "The data of an image or a file is base64 text, an ArrayBuffer or a Uint8Array, and not empty.",
  );
}
