import { getOrCreate } from "../../get-or-create.js";
import type { Message, Part } from "../../ports/message.js";
import type { ModelRequest, ToolSpec } from "../../ports/model.js";

/** What a chat template adds to each part. */
const PART_TOKENS = 12;
const MEDIA_TOKENS = 1000;

/**
 * A guess at a text's tokens, on the high side: a token for each short word or five letters of a long one,
 * and for each digit, sign and character of another script. It needs no tokenizer, and so no model's own.
 */
export function tokensIn(text: string): number {
  return text.match(TOKEN)?.length ?? 0;
}

const TOKEN = / ?[A-Za-z]{1,5}|\s{1,8}|./gsu;

/** The longest start of the text that has at most `tokens` tokens. */
export function startOf(text: string, tokens: number): string {
  let count = 0;
  for (const { index } of text.matchAll(TOKEN)) if (count++ >= tokens) return text.slice(0, index);
  return text;
}

export function textIn(part: Part): string {
  if (part.type === "tool_call") return `${part.name}(${part.arguments})`;
  return "text" in part ? part.text : `[${part.name ?? part.type}]`;
}

const sizes = /* @__PURE__ */ new WeakMap<object, number>();

export function sizeOf(messages: readonly Message[]): number {
  const ofPart = (part: Part) => PART_TOKENS + ("mediaType" in part ? MEDIA_TOKENS : tokensIn(textIn(part)));
  const ofMessage = ({ parts }: Message) => parts.reduce((sum: number, part) => sum + ofPart(part), 0);
  return messages.reduce((sum, message) => sum + getOrCreate(sizes, message, () => ofMessage(message)), 0);
}

/** Counts tokens only if the characters could be too many. */
export function isOver(messages: readonly Message[], tokens: number): boolean {
  let most = 0;
  for (const { parts } of messages)
    for (const part of parts)
      most += PART_TOKENS + ("mediaType" in part ? MEDIA_TOKENS : textIn(part).length);
  return most > tokens && sizeOf(messages) > tokens;
}

/** Estimates how many tokens the names, descriptions and schemas of these tools take up in a prompt. */
export function sizeOfTools(tools: readonly ToolSpec[]): number {
  return tokensIn(JSON.stringify(tools).replace(/["{}:,]+/g, " "));
}

/** What a request costs before its first message. */
export function overheadOf({ system = "", tools }: ModelRequest): number {
  return tokensIn(system) + getOrCreate(sizes, tools, () => sizeOfTools(tools));
}
