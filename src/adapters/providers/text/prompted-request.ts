import { getOrCreate } from "../../../core/get-or-create.js";
import { callsOf, type Message, type ToolCallPart, textOf } from "../../../core/ports/message.js";
import type { ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { adaptSchema, type Dialect } from "../local/adapt-schema.js";
import { exampleExchanges } from "./example-exchange.js";
import { spacedJson } from "./spaced-json.js";

const INSTRUCTION = `You can call tools. Given a question, make the one or more calls that it needs, in this format:
<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>
If none of the tools can be used, or you have their results, answer in plain words.`;

/** Leaves out what zod adds to every schema and tells a model nothing, and has references written out. */
const WORTH_READING: Dialect = {
  accepts: (keyword, value) =>
    !(keyword === "additionalProperties" && !value) && !/^(?:pattern|definitions|\$\w+)$/.test(keyword),
};
const MAX_RESTATED_CHARS = 300;

const preambles = /* @__PURE__ */ new WeakMap<object, { described: string; example: Message[] }>();
const rewritten = /* @__PURE__ */ new WeakMap<Message, Message>();

/**
 * The request for a model whose template has no tools: they are described in the system prompt, and calls
 * and results are plain messages. No message is rewritten by what follows it, so a prompt that grows keeps its prefix.
 */
export function promptedRequest(request: ModelRequest): ModelRequest {
  const { system, tools } = request;
  const messages = asPlainMessages(request.messages);
  if (!tools.length) return { ...request, messages };

  const preamble = getOrCreate(preambles, tools, () => ({
    described: spacedJson(tools.map(describe)),
    example: asPlainMessages(exampleExchanges(tools)),
  }));
  return {
    ...request,
    // What differs between threads comes last, so that more of a cache can be shared.
    system: `${INSTRUCTION}\n\nYou have these tools:\n<tools>${preamble.described}</tools>${system ? `\n\n${system}` : ""}`,
    messages: [...preamble.example, ...messages],
    tools: [],
  };
}

function asPlainMessages(messages: readonly Message[]): Message[] {
  let asked = "";
  return messages.map((message, index) => {
    // What follows the user's own message is advice from middleware.
    const isInput = message.role === "user" && (messages[index - 1]?.role ?? "assistant") === "assistant";
    if (isInput) asked = textOf(message.parts);
    return getOrCreate(rewritten, message, () => rewrite(message, asked));
  });
}

function rewrite(message: Message, asked: string): Message {
  if (message.role === "tool") {
    const results = message.parts.map(
      ({ name, text, isError }) => `${isError ? "Error from" : "Result of"} ${name}:\n${text}`,
    );
    // A small model attends most to what came last, and forgets over a result what it was asked.
    // After a change to a file, that would make it change the file again.
    const hasChanged = message.parts.some(
      ({ name, isError }) => /^(?:edit|write)_file$/.test(name) && !isError,
    );
    if (asked && asked.length <= MAX_RESTATED_CHARS && !hasChanged) results.push(`My request was: ${asked}`);
    return { role: "user", parts: [{ type: "text", text: results.join("\n\n") }] };
  }
  const calls = callsOf(message.parts);
  if (message.role === "user" || !calls.length) return message;
  const text = [textOf(message.parts).trimEnd(), `<tool_call>[${calls.map(asJson).join(", ")}]</tool_call>`]
    .filter(Boolean)
    .join("\n");
  const thinking = message.parts.filter((part) => part.type === "thinking");
  return { role: "assistant", parts: [...thinking, { type: "text", text }] };
}

function asJson(call: ToolCallPart): string {
  return `{"name": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}`;
}

/** The fields stand directly under `parameters`. Given a whole schema, a small model takes `type` for one. */
function describe({ name, description, parameters }: ToolSpec): object {
  const { properties, required, ...rest } = adaptSchema(parameters, WORTH_READING);
  return { name, description, parameters: properties ?? rest, required };
}
