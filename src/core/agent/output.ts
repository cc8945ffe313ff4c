import { VictorError } from "../errors.js";
import { canonicalJson, type JsonObject, tryParseJson } from "../json.js";
import { type TextPart, textOf } from "../ports/message.js";
import { bracketedIn, repairJson } from "../written-json.js";
import { jsonSchema } from "./json-schema.js";
import { type Checked, describeSchema, readJson, type Schema, validate } from "./schema.js";
import type { Session } from "./session.js";
import { shapesOf, takes } from "./shapes.js";
import type { Turn } from "./turn.js";

const MAX_CORRECTIONS = 2;
const INSTRUCTION = "\n\nGive your final answer as JSON alone, matching this schema: ";

/** Servers that enforce a schema do not show it to the model, and some ignore it, so the prompt has it too. */
export function outputInstruction(schema: JsonObject): TextPart {
  return { type: "text", text: INSTRUCTION + JSON.stringify(schema) };
}

/** What the user wrote, of an input that ends with that instruction. */
export function withoutInstruction(text: string): string {
  const start = text.lastIndexOf(INSTRUCTION);
  return start < 0 ? text : text.slice(0, start);
}

export function answerOf({ turn }: Session): string {
  return textOf(turn.step?.reply.parts ?? []);
}

/** Reads the answer's JSON. With no `schema`, as after a resume, it goes by the JSON Schema that the turn stored. */
export async function readOutput<T>(session: Session, schema: Schema<T> | undefined): Promise<Checked<T>> {
  const shape = schema ? describeSchema(schema, "output") : (session.turn.output as JsonObject);
  const found = jsonIn(answerOf(session), shape);
  if (found.length > 1) return { problem: `it has ${found.length} JSON values, and must have one` };
  const read = readJson(found[0] as string, shape);
  return read.problem === undefined ? validate(schema ?? jsonSchema<T>(shape), read.value) : read;
}

/** The whole answer if it is JSON. Otherwise each different value of the wanted type among its words and fences. */
function jsonIn(answer: string, shape: JsonObject): string[] {
  const isJson = (text: string) => tryParseJson(repairJson(text)) !== undefined;
  if (isJson(answer)) return [answer];
  const fences = Array.from(answer.matchAll(/^```\w*\r?\n(.*?)^```/gms), ([, text = ""]) => text.trim());
  const wants = (type: string) => shapesOf(shape, shape).some((one) => takes(one, type));
  // One that is broken counts too, since it may be the one that was meant. A [link] or a {name} is none.
  // A footnote's [1] and a checklist's [ ] are JSON too, but they are part of a sentence.
  const standsApart = (text: string) =>
    /["{,\n]/.test(text) ||
    /(?:^|:)[ \t`]*$/m.test(answer.slice(0, answer.indexOf(text)).split("\n").at(-1) ?? "");
  const bracketed = bracketedIn(answer).filter(
    (text) =>
      standsApart(text) &&
      wants(text[0] === "{" ? "object" : "array") &&
      (isJson(text) || /^.\s*["'{[]|^\{\s*\w+\s*:/.test(text)),
  );
  const values = fences.some(isJson) && !bracketed.length ? fences.filter(isJson) : bracketed;
  const different = new Map(values.map((text) => [canonicalJson(tryParseJson(text) ?? text), text]));
  return different.size ? [...different.values()] : [fences[0] ?? answer];
}

/** Sends an answer that does not match the turn's schema back to the model, a bounded number of times. */
export async function checkOutput(turn: Turn, schema: Schema | undefined): Promise<void> {
  const { session } = turn;
  if (!session.turn.output || !session.answered) return;
  const { problem } = await readOutput(session, schema);
  if (problem === undefined) return;
  if (session.turn.corrections >= MAX_CORRECTIONS) {
    throw new VictorError(
      "invalid_output",
      `The model's answer does not match the output schema: ${problem}. Try a simpler schema or a larger model.`,
    );
  }
  const text = `That answer does not match the schema: ${problem}. Reply with the JSON alone.`;
  turn.record("agent.input", { parts: [{ type: "text", text }], correction: true });
}
