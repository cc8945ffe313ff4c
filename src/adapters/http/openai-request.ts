import { ulid } from "ulid";
import * as v from "valibot";
import type { Draft } from "../../core/journal/entry.js";
import { FORMAT_VERSION } from "../../core/journal/entry.js";
import { textOf, type UserPart } from "../../core/ports/message.js";
import { samplingOf } from "../../core/ports/sampling.js";
import type { Entry } from "../../core/ports/store.js";
import { mediaOf } from "./media.js";

const schema = v.record(v.string(), v.unknown());
const PART = v.variant("type", [
  v.object({ type: v.literal("text"), text: v.string() }),
  v.object({ type: v.literal("image_url"), image_url: v.object({ url: v.string() }) }),
  v.object({
    type: v.literal("file"),
    file: v.object({ file_data: v.string(), filename: v.optional(v.string()) }),
  }),
]);
const CONTENT = v.union(
  [v.string(), v.array(PART)],
  'It must be text, or a list of parts of the types "text", "image_url", and "file" with "file_data"',
);
const MESSAGE = v.object({
  role: v.picklist(["system", "developer", "user", "assistant", "tool"]),
  content: v.nullish(CONTENT),
  tool_call_id: v.optional(v.string()),
  tool_calls: v.nullish(
    v.array(v.object({ id: v.string(), function: v.object({ name: v.string(), arguments: v.string() }) })),
  ),
});

const FUNCTION = v.object({ type: v.literal("function"), function: v.object({ name: v.string() }) });
const ALLOWED = v.object({
  type: v.literal("allowed_tools"),
  allowed_tools: v.object({ mode: v.picklist(["auto", "required"]), tools: v.array(FUNCTION) }),
});
const TOOL_CHOICE = v.union(
  [v.picklist(["none", "auto", "required"]), FUNCTION, ALLOWED],
  'It must be "none", "auto", "required", or an object of the type "function" or "allowed_tools" that names functions',
);

/** Its other fields are ignored. */
export const COMPLETION = v.object({
  model: v.optional(v.string()),
  messages: v.pipe(v.array(MESSAGE), v.minLength(1)),
  stream: v.nullish(v.boolean()),
  stream_options: v.nullish(v.object({ include_usage: v.optional(v.boolean()) })),
  temperature: v.nullish(v.number()),
  top_p: v.nullish(v.number()),
  seed: v.nullish(v.number()),
  presence_penalty: v.nullish(v.number()),
  frequency_penalty: v.nullish(v.number()),
  max_tokens: v.nullish(v.number()),
  max_completion_tokens: v.nullish(v.number()),
  n: v.nullish(v.literal(1)),
  tools: v.nullish(
    v.array(
      v.object({
        function: v.object({
          name: v.string(),
          description: v.optional(v.string()),
          parameters: v.optional(schema),
        }),
      }),
    ),
  ),
  tool_choice: v.nullish(TOOL_CHOICE),
  parallel_tool_calls: v.nullish(v.boolean()),
  functions: v.optional(v.null('Send "tools" in its place')),
  function_call: v.optional(v.null('Send "tool_choice" in its place')),
  response_format: v.nullish(
    v.object({
      type: v.picklist(["text", "json_object", "json_schema"]),
      json_schema: v.optional(v.object({ schema })),
    }),
  ),
});

export type Completion = v.InferOutput<typeof COMPLETION>;

/** Many clients always send the values that do nothing, and a provider that lacks such a setting would refuse it. */
export function samplingAsked({ temperature, top_p, seed, presence_penalty, frequency_penalty }: Completion) {
  return samplingOf({
    temperature: temperature ?? undefined,
    topP: top_p === 1 ? undefined : (top_p ?? undefined),
    seed: seed ?? undefined,
    presencePenalty: presence_penalty || undefined,
    frequencyPenalty: frequency_penalty || undefined,
  });
}

export type ChatMessage = v.InferOutput<typeof MESSAGE>;

/** The JSON Schema that the answer must match, if it is to be JSON. */
export function schemaOf({ response_format: format }: Completion): object | undefined {
  return format && format.type !== "text" ? (format.json_schema?.schema ?? { type: "object" }) : undefined;
}

export function partsOf({ content }: ChatMessage): UserPart[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return (content ?? []).map((part) => {
    if (part.type === "text") return part;
    return part.type === "file"
      ? mediaOf(part.file.file_data, part.file.filename)
      : mediaOf(part.image_url.url);
  });
}

/** What stays the same however a client has stored a message. */
export function essenceOf(message: ChatMessage): unknown {
  const parts = partsOf(message);
  return [
    message.role,
    textOf(parts).trim(),
    parts.filter(({ type }) => type !== "text"),
    message.tool_calls?.map(({ id }) => id) ?? [],
  ];
}

/** Messages as one input. The agent's system prompt is not the client's to replace, so its own becomes part of this. */
export function inputOf(messages: readonly ChatMessage[]): UserPart[] {
  return messages.flatMap((message, index): UserPart[] => {
    const label = `${index ? "\n\n" : ""}${message.role === "tool" ? "The call's result: " : ""}`;
    return [...(label ? [{ type: "text" as const, text: label }] : []), ...partsOf(message)];
  });
}

/** A thread for a conversation that this server has not had. It ends with a reply. */
export function entriesOf(messages: readonly ChatMessage[]): Entry[] {
  const drafts: Draft[] = [["run.start", { kind: "agent", id: ulid() }]];
  let from = 0;
  messages.forEach((message, index) => {
    if (message.role !== "assistant") return;
    const calls =
      message.tool_calls?.map((call) => `[Called ${call.function.name} with ${call.function.arguments}]`) ??
      [];
    const parts = [{ type: "text", text: [textOf(partsOf(message)), ...calls].join("\n").trim() }];
    if (index > from) drafts.push(["agent.input", { parts: inputOf(messages.slice(from, index)) }]);
    drafts.push([
      "agent.reply",
      { parts, finish: "stop", usage: { inputTokens: 0, outputTokens: 0 }, model: "client" },
    ]);
    from = index + 1;
  });
  drafts.push(["run.end", { status: "done" }]);
  return drafts.map(
    ([type, data]) => ({ v: FORMAT_VERSION, type, scope: "", at: Date.now(), data }) as Entry,
  );
}
