import type { JsonObject } from "../../../core/json.js";
import { callsOf, type Message, type ToolCallPart, textOf } from "../../../core/ports/message.js";
import type { ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { exampleExchange } from "./example-exchange.js";

const INSTRUCTION = `To use a tool, reply with only this JSON: {"name": "tool_name", "arguments": {...}}
You then get its result. Once you have what you need, answer in plain words.`;
const MAX_SCHEMA_DEPTH = 5;

const preambles = /* @__PURE__ */ new WeakMap<object, { signatures: string; example: Message[] }>();
const rewritten = /* @__PURE__ */ new WeakMap<Message, Message>();

/**
 * The request for a model whose template has no tools: they are described in the system prompt, and calls
 * and results are plain messages. Each message is rewritten by itself, so a prompt that grows keeps its prefix.
 */
export function promptedRequest(request: ModelRequest): ModelRequest {
  const { system, tools } = request;
  const messages = request.messages.map(asPlainMessage);
  if (!tools.length) return { ...request, messages };

  const preamble = preambles.get(tools) ?? {
    signatures: tools.map(signatureOf).join("\n"),
    example: exampleExchange(tools).map(asPlainMessage),
  };
  preambles.set(tools, preamble);
  return {
    ...request,
    system: `${system ? `${system}\n\n` : ""}You have these tools:\n${preamble.signatures}\n\n${INSTRUCTION}`,
    messages: [...preamble.example, ...messages],
    tools: [],
  };
}

function asPlainMessage(message: Message): Message {
  const plain = rewritten.get(message) ?? rewrite(message);
  rewritten.set(message, plain);
  return plain;
}

function rewrite(message: Message): Message {
  if (message.role === "tool") {
    const results = message.parts.map(
      ({ name, text, isError }) => `${isError ? "Error from" : "Result of"} ${name}:\n${text}`,
    );
    return { role: "user", parts: [{ type: "text", text: results.join("\n\n") }] };
  }
  const calls = callsOf(message.parts);
  if (message.role === "user" || !calls.length) return message;
  const text = [textOf(message.parts).trimEnd(), ...calls.map(asJson)].filter(Boolean).join("\n");
  const thinking = message.parts.filter((part) => part.type === "thinking");
  return { role: "assistant", parts: [...thinking, { type: "text", text }] };
}

function asJson(call: ToolCallPart): string {
  return `{"name": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}`;
}

/** Such as `get_weather(city: string, days?: integer) - Forecast for a city`. */
function signatureOf({ name, description, parameters }: ToolSpec): string {
  return `${name}(${fieldsOf(parameters, parameters, 0)})${description && ` - ${description}`}`;
}

function fieldsOf(schema: JsonObject, root: JsonObject, depth: number): string {
  const required = Array.isArray(schema.required) ? schema.required : [];
  const fields = Object.entries((schema.properties ?? {}) as Record<string, JsonObject>);
  return fields
    .map(([name, field]) => {
      const note = field.description ? ` (${field.description})` : "";
      return `${name}${required.includes(name) ? "" : "?"}: ${typeOf(field, root, depth + 1)}${note}`;
    })
    .join(", ");
}

function typeOf(schema: JsonObject, root: JsonObject, depth: number): string {
  if (depth > MAX_SCHEMA_DEPTH) return "any";
  const inner = (child: unknown) => typeOf((child ?? {}) as JsonObject, root, depth + 1);
  if (typeof schema.$ref === "string") {
    const path = schema.$ref.split("/").slice(1);
    return inner(path.reduce((node, key) => node?.[key] as JsonObject, root));
  }
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(" | ");
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices)) return choices.map(inner).join(" | ");
  if (schema.properties) return `{${fieldsOf(schema, root, depth)}}`;
  if (schema.type === "array") return `list of ${inner(schema.items)}`;
  return [schema.type ?? "any"].flat().join(" | ");
}
