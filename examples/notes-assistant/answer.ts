import { Agent, type Model } from "victor-edge";
import type { Source } from "./notebook.ts";

/**
 * An answer from the sources, with the number of the one that it rests on. A small model cites at random,
 * so the index finds the source that is most like the answer.
 */
export async function answerFrom(
  model: Model,
  question: string,
  sources: Source[],
  search: (text: string) => Promise<Source[]>,
): Promise<string> {
  const agent = new Agent({
    model,
    system: "Answer in one sentence, from the user's notes.",
    temperature: 0,
    maxOutputTokens: 300,
  });
  const notes = sources.map(({ text }) => text).join("\n\n");
  const { status, reason, text } = await agent.run(`${notes}\n\nQuestion: ${question}`);
  if (status !== "done") throw new Error(`The model stopped before it had answered (${reason}).`);

  const [nearest] = await search(text);
  const place = sources.findIndex((source) => source.text === nearest?.text);
  return place < 0 ? `${text} [not from these notes]` : `${text} [${place + 1}]`;
}
