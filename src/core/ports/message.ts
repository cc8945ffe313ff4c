import type { Json } from "../json.js";

interface PartBase {
  /** Opaque data such as a signature, by provider name. It is replayed unchanged, to that provider only. */
  readonly providerData?: Readonly<Record<string, Json>>;
}

export interface TextPart extends PartBase {
  readonly type: "text";
  readonly text: string;
}

interface ThinkingPart extends PartBase {
  readonly type: "thinking";
  readonly text: string;
}

/** An image or another file. It has either `data`, in base64, or a `url`. */
export interface MediaPart extends PartBase {
  readonly type: "image" | "file";
  readonly mediaType: string;
  readonly data?: string;
  readonly url?: string;
  readonly name?: string;
}

export interface ToolCallPart extends PartBase {
  readonly type: "tool_call";
  readonly id: string;
  readonly name: string;
  /** JSON text as the model wrote it, which may be malformed. Kept as text so that it replays exactly. */
  readonly arguments: string;
}

export interface ToolResultPart extends PartBase {
  readonly type: "tool_result";
  readonly id: string;
  readonly name: string;
  /** What the model is shown. */
  readonly text: string;
  readonly isError: boolean;
}

export type UserPart = TextPart | MediaPart;
export type ReplyPart = TextPart | ThinkingPart | ToolCallPart;
export type Part = UserPart | ReplyPart | ToolResultPart;

/** One `tool` message follows each reply that has calls, with a result for every call, in their order. */
export type Message =
  | { readonly role: "user"; readonly parts: readonly UserPart[] }
  | { readonly role: "assistant"; readonly parts: readonly ReplyPart[] }
  | { readonly role: "tool"; readonly parts: readonly ToolResultPart[] };

/** The text parts joined, or the thinking parts. */
export function textOf(parts: readonly Part[], type: "text" | "thinking" = "text"): string {
  return parts.map((part) => (part.type === type ? part.text : "")).join("");
}

export function callsOf(parts: readonly Part[]): ToolCallPart[] {
  return parts.filter((part) => part.type === "tool_call");
}
