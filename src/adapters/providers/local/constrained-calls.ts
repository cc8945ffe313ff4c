import { mayRetry } from "../../../core/agent/attempt.js";
import { jsonSchema } from "../../../core/agent/json-schema.js";
import { readArguments, readJson, validate } from "../../../core/agent/schema.js";
import { VictorError } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import { callsOf, type ToolCallPart, textOf } from "../../../core/ports/message.js";
import {
  type Model,
  type ModelCall,
  type ModelRequest,
  sumUsage,
  type ToolSpec,
  type Usage,
  wrapModel,
} from "../../../core/ports/model.js";
import { adaptSchema } from "./adapt-schema.js";

/**
 * For a model whose server enforces `output`. When a reply's arguments do not match their schema, it asks
 * for the same calls once more, under that schema. The prompt is the same, so only the reply is paid for.
 * If that fails too, the first reply stands, and the model is told what is wrong with it as usual.
 */
export function constrainedCalls(model: Model): Model {
  return wrapModel(model, async (request, call) => {
    const reply = await model.generate(request, call);
    const calls = callsOf(reply.parts);
    const names = calls.flatMap((call) => namesMeantBy(call, request.tools));
    const tools = names.flatMap((name) => request.tools.filter((tool) => tool.name === name));
    if (reply.finish === "length" || tools.length < names.length) return reply;
    const problem = await problemOf(calls, request.tools);
    if (!problem || !(await mayRetry(call, new VictorError("invalid_call", problem)))) return reply;

    const second = await writeCalls(model, request, call, tools);
    const usage = sumUsage([reply.usage, second.usage]);
    const isMended = second.calls.length === tools.length && !(await problemOf(second.calls, tools));
    const others = reply.parts.filter(({ type }) => type !== "tool_call");
    return { ...reply, usage, parts: [...others, ...(isMended ? second.calls : calls)] };
  });
}

/** The tools that a call was meant for, which is nearly always just the one that it names. */
function namesMeantBy(call: ToolCallPart, tools: readonly ToolSpec[]): string[] {
  const { value } = readArguments(call, tools);
  if (value === undefined) {
    // A missing brace runs a list of calls together, and the reader keeps all their text as the first one's.
    const names = Array.from(
      call.arguments.matchAll(/"name": *"([\w-]+)", *"arguments"/g),
      ([, name = ""]) => name,
    );
    return names[0] === call.name ? names : [call.name];
  }
  // A small model may name the tool that it called last, and give it the fields of the one that it wants.
  const given = Object.keys(value ?? {});
  const fits = ({ parameters: { properties = {} } }: ToolSpec) =>
    given.every((key) => Object.hasOwn(properties as object, key));
  const [named, fitting] = [tools.find(({ name }) => name === call.name), tools.filter(fits)];
  return [
    named && !fits(named) && given.length > 1 && fitting.length === 1
      ? (fitting[0] as ToolSpec).name
      : call.name,
  ];
}

/** Has the model write a call to each of `tools`, under their schemas. It streams nothing. */
export async function writeCalls(
  model: Model,
  request: ModelRequest,
  call: ModelCall,
  tools: readonly ToolSpec[],
): Promise<{ calls: ToolCallPart[]; usage: Usage }> {
  const schemas = tools.map(({ name, parameters }) => ({
    type: "object",
    // References are written out, because they would point elsewhere inside this schema.
    properties: {
      name: { const: name },
      arguments: adaptSchema(parameters, { accepts: (key) => key !== "$ref" }),
    },
    required: ["name", "arguments"],
  }));
  const output = schemas.length > 1 ? { type: "array", prefixItems: schemas } : schemas[0];
  const { parts, usage } = await model.generate({ ...request, output }, { ...call, onDelta() {} });
  const written = [readJson(textOf(parts), undefined).value].flat() as (JsonObject | undefined)[];
  const calls = tools.flatMap(({ name }, index): ToolCallPart[] => {
    const args = written[index]?.name === name && JSON.stringify(written[index]?.arguments);
    return args ? [{ type: "tool_call", id: "", name, arguments: args }] : [];
  });
  return { calls, usage };
}

async function problemOf(
  calls: readonly ToolCallPart[],
  tools: readonly ToolSpec[],
): Promise<string | undefined> {
  for (const call of calls) {
    const read = readArguments(call, tools);
    const schema = jsonSchema(closed(tools.find(({ name }) => name === call.name)?.parameters ?? {}));
    // A schema that this validator cannot read is left to the tool's own.
    const { problem } =
      read.problem === undefined ? await validate(schema, read.value).catch(() => read) : read;
    if (problem) return `The arguments of ${call.name} are invalid: ${problem}`;
  }
}

/** A field that the tool does not have is usually another one under a wrong name. */
function closed(schema: JsonObject): JsonObject {
  return schema.properties ? { additionalProperties: false, ...schema } : schema;
}
