// Makes a change that the user has described.

import type { Question } from "./job.js";
import { likeliest } from "./likeliest.js";
import { choicesOf, type Line, linesIn, shownToModel } from "./listing.js";
import { fenced } from "./merge.js";
import { numbersIn, pathsNamed } from "./names.js";
import { withNumber } from "./number.js";
import { type Plan, planOf } from "./rewrite.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";
import { checkedBy, testsTrial } from "./trial.js";

const [LINES, TRIES_FOR_EACH] = [2, 2];
/** The model rewrites the chosen line, and this many on each side. */
const AROUND = 2;
const LINE = "line to change";
const SYSTEM = "You make small, exact changes to the files of a project.";

/** Finds the place, unless `shown` has it, has the model rewrite a few lines there, and runs the tests. */
export async function change(work: Work, task: Task, shown?: Line[]): Promise<Outcome> {
  let problem = "I found no place for it.";
  const lines = shown ?? (await linesFor(work, task));
  for await (const plan of rewrites(work, task, lines)) {
    if (plan.problem !== undefined) {
      problem = plan.problem;
      continue;
    }
    const tests = await testsTrial(work, plan.path);
    const results = await work.job.callAll(plan.edits);
    const failure = results.find(({ isError }) => isError)?.text;
    if (results.every(({ isError }) => isError)) return unchanged(failure as string);
    const changed = `Changed ${plan.path} at line ${plan.line}.`;
    if (failure) return { text: `${changed} A part of the change was not made: ${failure}`, isDone: false };
    // A change that fails the tests stays. They may hold the old value, and the user asked for the new one.
    const { passes = true, text = undefined } = (await tests?.run()) ?? {};
    return {
      text: changed + checkedBy(plan.path, text),
      isDone: passes,
      touched: plan.touched,
      shown: lines,
    };
  }
  return unchanged(problem);
}

/** The lines that fit the request, and only those of its files if it names any. */
export async function linesFor({ job }: Work, task: Task): Promise<Line[]> {
  const found = linesIn(await job.call("find_lines", { request: wordingOf(task), purpose: "change" }));
  const named = pathsNamed(task.text, [...new Set(found.map(({ path }) => path))]);
  return named.length ? found.filter(({ path }) => named.includes(path)) : found;
}

/** The model's tries, one after another. It is told what was wrong with the last, which the caller may put in `feedback`. */
export async function* rewrites(
  work: Work,
  task: Task,
  lines: Line[],
  feedback: { problem?: string } = {},
): AsyncGenerator<Plan> {
  const { job } = work;
  const request = wordingOf(task);
  const opening = `${shownToModel(lines)}\n\nRequest: ${request}\n\nWhich line must change?`;
  const tried = new Set<string>();
  let choices = choicesOf(likeliest(lines, task));
  for (let round = 0; round < LINES && choices.length; round++) {
    const question = { system: SYSTEM, turns: [opening], maxTokens: 200 };
    const text = (await job.fill(question, { [LINE]: { enum: choices } }))[LINE];
    const chosen = lines.find((line) => line.text.trim() === text);
    if (!chosen) return yield { problem: "The model chose no line." };
    choices = choices.filter((other) => other !== text);
    const { path, number } = chosen;
    const window = linesIn(
      await job.call("show_lines", { path, first: number - AROUND, last: number + AROUND }),
    );
    if (!window.length) return yield { problem: `${path} could not be read.` };

    for (let tries = 0; tries < TRIES_FOR_EACH; tries++) {
      const byCode = tries > 0 && !round && task.setsValue && numbersIn(task.text).length > 0;
      const reply = await (byCode
        ? withNumber(job, chosen, request)
        : job.ask(rewriteQuestion(opening, request, window, chosen, tries ? feedback.problem : undefined)));
      const plan = (await job.once(() =>
        planOf(work, task, byCode ? [chosen] : window, chosen, reply),
      )) as Plan;
      feedback.problem = plan.problem ?? "That is not it.";
      if (plan.problem !== undefined || !tried.has(plan.touched)) yield plan;
      if (plan.problem === undefined) tried.add(plan.touched);
    }
  }
}

/** It goes on from the choice of the line, so the excerpts come from the cache. */
function rewriteQuestion(
  opening: string,
  request: string,
  window: Line[],
  chosen: Line,
  problem?: string,
): Question {
  const block = fenced(
    chosen.path,
    window.map(({ text }) => text),
  );
  const wish = `${request}${problem ? `\nAn earlier try failed: ${problem}` : ""}`;
  return {
    system: SYSTEM,
    turns: [
      opening,
      `{"${LINE}": ${JSON.stringify(chosen.text.trim())}}`,
      `${block}\nRewrite these lines of ${chosen.path} for the request: ${wish}\nReply with only the code block.`,
    ],
    maxTokens: 30 + Math.ceil((block.length + request.length / 2) / 2.5),
    isRetry: !!problem,
  };
}
