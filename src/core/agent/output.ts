import { VictorError } from "../errors.js";
import type { JsonObject } from "../json.js";
import { type TextPart, textOf } from "../ports/message.js";
import { type Checked, readJson, type Schema, validate } from "./schema.js";
import type { Session } from "./session.js";
import type { Turn } from "./turn.js";

const MAX_CORRECTIONS = 2;

/** Servers that enforce a schema do not show it to the model, and some ignore it, so the prompt has it too. */
export function outputInstruction(schema: JsonObject): TextPart {
  return {
    type: "text",
    text: `\n\nGive your final answer as JSON alone, matching this schema: ${JSON.stringify(schema)}`,
  };
}

export function answerOf({ turn }: Session): string {
  return textOf(turn.step?.reply.parts ?? []);
}

/** Reads the answer's JSON, also where the model put it in a code fence. */
export async function readOutput<T>(session: Session, schema: Schema<T> | undefined): Promise<Checked<T>> {
  const answer = answerOf(session);
  const fenced = /^```\w*\r?\n(.*?)^```/ms.exec(answer)?.[1];
  const read = readJson(fenced ?? answer, session.turn.output);
  return read.problem === undefined ? validate(schema, read.value) : read;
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
