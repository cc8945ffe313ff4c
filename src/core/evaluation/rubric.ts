import * as v from "valibot";
import type { Message } from "../ports/message.js";
import type { Model } from "../ports/model.js";
import { type AskOptions, ask, traceOf } from "./ask.js";

/** One quality that a judging model marks, in the rubric of `rubricScorer()` or `rubricCheck()`. */
export interface Dimension {
  /** What the judge is asked, such as "Is the answer right?". */
  question: string;
  /** The lowest mark that passes, from 0 to 1. */
  minimum: number;
  /** How much it counts in the score of `rubricScorer()`. The default is 1. */
  weight?: number;
}

/** Says who judges an agent's work, and by what. */
export interface RubricOptions {
  /** The model that gives the marks. */
  model: Model;
  /**
   * What is marked, by name. The default is correctness, grounding in the conversation, completeness and
   * recovery from errors.
   */
  dimensions?: Readonly<Record<string, Dimension>>;
}

export type Grade = Dimension & { name: string; score: number; reason: string };

const USUAL: Readonly<Record<string, Dimension>> = {
  correctness: { question: "Is the answer right?", weight: 0.4, minimum: 0.6 },
  tool_grounding: {
    question: "Does it claim only what the conversation supports?",
    weight: 0.25,
    minimum: 0.5,
  },
  completeness: { question: "Does it do all that was asked?", weight: 0.25, minimum: 0.6 },
  recovery: { question: "Were errors, if any, dealt with?", weight: 0.1, minimum: 0.4 },
};
const MARK = v.object({
  reason: v.string(),
  mark: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(10)),
});

export async function grade(
  { model, dimensions = USUAL }: RubricOptions,
  messages: readonly Message[],
  reference: string | undefined,
  options: AskOptions,
): Promise<Grade[]> {
  const entries = Object.entries(dimensions);
  const questions = entries.map(([name, { question }]) => `- ${name}: ${question}`);
  const prompt = [
    traceOf(messages),
    reference,
    `Judge the assistant. For each, give a brief reason and a mark from 0 to 10.\n${questions.join("\n")}`,
  ];
  const marks = await ask(
    model,
    prompt.filter(Boolean).join("\n\n"),
    v.object(Object.fromEntries(entries.map(([name]) => [name, MARK]))),
    options,
  );
  return entries.map(([name, dimension]) => {
    const { mark, reason } = marks[name] as v.InferOutput<typeof MARK>;
    return { ...dimension, name, score: mark / 10, reason };
  });
}

/** Empty if each dimension has its minimum. A high mark in one never makes up for another. */
export function shortfallsOf(grades: readonly Grade[]): string {
  return grades
    .flatMap(({ name, score, minimum, reason }) => (score < minimum ? `${name}: ${reason}` : []))
    .join("\n");
}
