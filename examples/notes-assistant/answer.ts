import { Agent, jsonSchema, type Model } from "victor-edge";
import type { Source } from "./notebook.ts";

/** An answer from the sources, and the one that it rests on. A schema makes even a small model cite one that exists. */
export async function answerFrom(model: Model, question: string, sources: Source[]) {
  const output = jsonSchema<{ answer: string; note: string }>({
    type: "object",
    properties: {
      note: { enum: [...new Set(sources.map(({ title }) => title))] },
      answer: { type: "string" },
    },
    required: ["note", "answer"],
  });
  const agent = new Agent({
    model,
    system: "Answer from the user's notes, and name the note that has the answer.",
    temperature: 0,
    maxOutputTokens: 300,
  });
  const notes = sources.map(({ title, text }) => `Note "${title}": ${text}`).join("\n\n");
  const result = await agent.run(`${notes}\n\nQuestion: ${question}`, { output });
  if (!result.output) throw new Error(`The model stopped before it answered (${result.reason}).`);
  return result.output;
}
