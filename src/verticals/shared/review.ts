// The loop in which a workflow has the vertical's agent review its input, one part at a time.
import type { Handler } from "../../core/workflows/index.js";
import type { RunContext } from "../../index.js";
import type { Kit } from "../vertical.js";
import type { Validation } from "./findings.js";
import { type Part, packed, partSizeOf, type Section } from "./parts.js";

/** A workflow that begins with a node of its own, which returns `toReview`, and ends with `review` in its state. */
export const reviewWorkflow = (first: string, goal: string, tools: string) => `
    max_iterations: 100000
    nodes:
      - ${first}
      - { id: progress, type: compute, handler: next_part, next: more }
      - { id: more, type: condition, condition: bool(part), branches: { true: answer, false: review } }
      - { id: answer, goal: "${goal}\\n\\n{part}", allowed_tools: [${tools}], timeout: 1800, next: progress }
      - { id: review, type: compute, handler: join_reviews }`;

const PARTS = "victor.review.parts";
const answerKey = (index: number) => `victor.review.answer ${index}`;

/** Keeps the parts for the loop. They stay out of the workflow's state, which is what the user is shown. */
export async function toReview(kit: Kit, ctx: RunContext, sections: Section[], notReviewed: string[]) {
  const parts = packed(sections, await partSizeOf(kit.model, ctx));
  await ctx.state("workflow").set(PARTS, parts);
  return { parts: parts.length, asked: 0, notReviewed };
}

const partsIn = async (ctx: RunContext) => (await ctx.state("workflow").get<Part[]>(PARTS)) ?? [];

export const REVIEW_HANDLERS: Record<string, Handler> = {
  async next_part({ state }, ctx) {
    const [parts, asked] = [await partsIn(ctx), state.asked as number];
    if (asked) await ctx.state("workflow").set(answerKey(asked - 1), state.answer);
    ctx.emit({ done: asked, total: parts.length });
    return { part: parts[asked]?.text ?? "", asked: Math.min(asked + 1, parts.length), answer: null };
  },

  /** No model sums the answers up, since it could drop a fault or a gap. */
  async join_reviews({ state }, ctx) {
    const parts = await partsIn(ctx);
    const said: string[] = [];
    for (const [index, { titles }] of parts.entries()) {
      const answer = `${await ctx.state("workflow").get(answerKey(index))}`.trim();
      const heading = `## Part ${index + 1} of ${parts.length}: ${titles.join("; ")}\n\n`;
      said.push(parts.length > 1 ? heading + answer : answer);
    }
    const findings = (state.validation as Validation | undefined)?.findings.map((line) => `- ${line}`) ?? [];
    const gaps = (state.notReviewed as string[]).map((gap) => `- ${gap}`);
    return [
      ...(said.length ? said : ["There is nothing to review."]),
      ...(findings.length ? [`The validators found:\n${findings.join("\n")}`] : []),
      ...(gaps.length ? [`This review is partial. Not covered:\n${gaps.join("\n")}`] : []),
    ].join("\n\n");
  },
};
