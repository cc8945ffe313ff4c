import { toBase64 } from "../bytes.js";
import { invalidArgument } from "../errors.js";
import { toJson } from "../json.js";
import type { MediaPart, TextPart, UserPart } from "../ports/message.js";

/** An image or file, as bytes, as base64 or by URL. */
type MediaInput = Omit<MediaPart, "data"> & { readonly data?: string | Uint8Array };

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
    return { ...part, data: typeof part.data === "object" ? toBase64(part.data) : part.data };
  }
  throw invalidArgument(
    'Input is text, or a list of text and { type: "image" | "file", mediaType, data | url }.',
  );
}
