import { toBase64 } from "@exodus/bytes/base64.js";
import { invalidArgument } from "../errors.js";
import { toJson } from "../json.js";
import type { MediaPart, TextPart, UserPart } from "../ports/message.js";

/** An image or file, as bytes, a Blob, base64 or a URL. A Blob and a `data:` URL say their own type. */
type MediaInput = Omit<MediaPart, "data" | "mediaType"> & {
  readonly mediaType?: string;
  readonly data?: string | ArrayBuffer | ArrayBufferView | Blob;
};
/** One piece of an input: text, a picture or a file. */
export type InputPart = string | TextPart | MediaInput | Blob;

/** What a user says: text, or a list of text, images and files. */
export type AgentInput = string | readonly InputPart[];

const blobIn = (part: InputPart) => [part, (part as MediaInput)?.data].find((value) => value instanceof Blob);

/** It is a promise only if a Blob has to be read, so that other inputs keep their order. */
export function partsOf(input: AgentInput): UserPart[] | Promise<UserPart[]> {
  const given = [input].flat();
  if (given.some(blobIn)) return Promise.all(given.map(withBytes)).then(partsOf);
  const parts = given.map(toPart);
  if (parts.every((part) => part.type === "text" && !part.text.trim())) {
    throw invalidArgument("The input is empty. Give the agent some text, an image or a file.");
  }
  return toJson(parts, "input");
}

async function withBytes(part: InputPart): Promise<InputPart> {
  const blob = blobIn(part) as File | undefined;
  if (!blob) return part;
  const own = part === blob ? {} : (part as MediaInput);
  return { type: "file", mediaType: blob.type, name: blob.name, ...own, data: await blob.arrayBuffer() };
}

function toPart(given: InputPart): UserPart {
  const part = given as Exclude<InputPart, Blob>;
  if (typeof part === "string") return { type: "text", text: part };
  if (part?.type === "text" && typeof part.text === "string") return part;
  if (part?.type === "image" || part?.type === "file") {
    const media = { ...part, ...inDataUrl(part) };
    const mediaType = media.mediaType?.toLowerCase().replace(/;.*/s, "").replace("/jpg", "/jpeg");
    if (mediaType && (media.data || media.url)) {
      const type = mediaType.startsWith("image/") ? "image" : "file";
      return { ...media, type, mediaType, data: base64Of(media.data) };
    }
    if (media.data || media.url)
      throw invalidArgument(
        `${part.name ?? "An attachment"} has no type. Give it as in { type: "file", mediaType: "image/png", data }.`,
      );
  }
  throw invalidArgument(
    'Input is text, or a list of text and { type: "image" | "file", mediaType, data | url }.',
  );
}

/** A tool's list with each attachment that is bytes or a `data:` URL in base64. Anything else is returned as it is. */
export function withBase64(result: unknown): unknown {
  const needsIt = (item: MediaInput | undefined) =>
    (item?.type === "image" || item?.type === "file") &&
    (inDataUrl(item) ||
      (item.mediaType && (ArrayBuffer.isView(item.data) || item.data instanceof ArrayBuffer)));
  if (!Array.isArray(result) || !result.some(needsIt)) return result;
  return result.map((item) => (needsIt(item) ? toPart(item) : item));
}

function inDataUrl({ data, url, mediaType }: MediaInput): Partial<MediaInput> | undefined {
  const text = data ?? url;
  const [head, type, settings] = (typeof text === "string" && /^data:([^;,]*)([^,]*),/i.exec(text)) || [];
  if (!head) return undefined;
  const body = (text as string).slice(head.length);
  const content = /;base64$/i.test(settings ?? "")
    ? body
    : new TextEncoder().encode(decodeURIComponent(body));
  return { mediaType: mediaType || type, data: content, url: undefined };
}

function base64Of(data: MediaInput["data"]): string | undefined {
  if (data === undefined) return undefined;
  if (typeof data === "string") {
    const bare = data.replace(/\s/g, "");
    if (bare && !/[^a-z\d+/=]/i.test(bare)) return bare;
  }
  const bytes = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data instanceof ArrayBuffer ? data : new ArrayBuffer(0));
  if (bytes.length) return toBase64(bytes);
  throw invalidArgument(
    "The data of an image or a file is bytes, a Blob, base64 or a data: URL, and not empty. Give an address as `url`.",
  );
}
