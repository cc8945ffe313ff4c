import type { Json } from "../json.js";

interface PartBase {
  /** Opaque data such as a signature, by provider name. It is replayed unchanged, to that provider only. */
  readonly providerData?: Readonly<Record<string, Json>>;
}

/** A piece of text in a user's message or a model's reply. */
export interface TextPart extends PartBase {
  readonly type: "text";
  readonly text: string;
}

/** The reasoning that a model wrote before its answer. */
export interface ThinkingPart extends PartBase {
  readonly type: "thinking";
  readonly text: string;
}

/** An image or another file in a message. It has either `data`, in base64, or a `url`. */
export interface MediaPart extends PartBase {
  readonly type: "image" | "file";
  /** The MIME type, such as "image/png". */
  readonly mediaType: string;
  readonly data?: string;
  readonly url?: string;
  readonly name?: string;
}

/** The part of a reply in which the model asks for a tool to be run. */
export interface ToolCallPart extends PartBase {
  readonly type: "tool_call";
  readonly id: string;
  readonly name: string;
  /** JSON text as the model wrote it, which may be malformed. Kept as text so that it replays exactly. */
  readonly arguments: string;
}

/** The result of one tool call, as it is sent back to the model. */
export interface ToolResultPart extends PartBase {
  readonly type: "tool_result";
  /** The `id` of the call that it answers. */
  readonly id: string;
  readonly name: string;
  /** What the model is shown. */
  readonly text: string;
  readonly isError: boolean;
}

/** One piece of a user's message: text, an image or a file. */
export type UserPart = TextPart | MediaPart;
/** One piece of a model's reply: text, thinking or a tool call. */
export type ReplyPart = TextPart | ThinkingPart | ToolCallPart;
/** One piece of a message of any role. Its `type` says which kind it is. */
export type Part = UserPart | ReplyPart | ToolResultPart;

/**
 * One message of a conversation: a user's input, a model's reply, or the results of tools. One `tool` message
 * follows each reply that has calls, with a result for every call, in their order.
 */
export type Message =
  | { readonly role: "user"; readonly parts: readonly UserPart[] }
  | { readonly role: "assistant"; readonly parts: readonly ReplyPart[] }
  | { readonly role: "tool"; readonly parts: readonly ToolResultPart[] };

/** Joins the text parts of a message into one string. Pass "thinking" to join its thinking instead. */
export function textOf(parts: readonly Part[], type: "text" | "thinking" = "text"): string {
  return parts.map((part) => (part.type === type ? part.text : "")).join("");
}

/** Returns the tool calls among the parts of a message, in their order. */
export function callsOf(parts: readonly Part[]): ToolCallPart[] {
  return parts.filter((part) => part.type === "tool_call");
}
