import { fromBase64 } from "@exodus/bytes/base64.js";
import { isPlainObject, tryParseJson } from "../../../core/json.js";
import type { MediaPart, ToolCallPart } from "../../../core/ports/message.js";
import { repairJson } from "../../../core/written-json.js";

/** Strict servers refuse half of a surrogate pair, which is left where a text was cut within an emoji. */
export const wellFormed = (text: string) => text.replace(/\p{Cs}/gu, "\ufffd");

/** Likewise for JSON text, where a half can also be an escape. */
export function wellFormedJson(json: string): string {
  return wellFormed(json).replace(/\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)/gi, (found, half) =>
    half ? "\ufffd" : found,
  );
}

/** A call's arguments as they came. Malformed ones would make a server refuse the thread for ever. */
export function replayedArguments(call: ToolCallPart): string {
  const text = repairJson(call.arguments);
  return isPlainObject(tryParseJson(text)) ? wellFormedJson(text) : "{}";
}

/** Nine letters and digits that stand for a text. */
export function tagOf(text: string): string {
  let [a, b] = [0x811c9dc5, 0x2545f491];
  for (let at = 0; at < text.length; at++) {
    a = Math.imul(a ^ text.charCodeAt(at), 0x1000193);
    b = Math.imul(b ^ text.charCodeAt(at), 0x1000193);
  }
  return [a, b]
    .map((word) => (word >>> 0).toString(36).padStart(5, "0").slice(-5))
    .join("")
    .slice(1);
}

const TEXT_TYPE = /^text\/|^application\/(?:.+\+|x-)?(?:json|ndjson|xml|yaml|toml|sql|javascript)$/;

/** What a file of text says. Any other file, and one that is not UTF-8, is left for the provider to read or refuse. */
export function textInFile({ mediaType, data }: MediaPart): string | undefined {
  if (!data || !TEXT_TYPE.test(mediaType)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(fromBase64(data));
  } catch {
    return undefined;
  }
}
