import { callIn, exampleTrial } from "./example.js";
import type { Question } from "./job.js";
import { choicesOf, type Line, linesIn, shownToModel } from "./listing.js";
import { fenced } from "./merge.js";
import { pathsNamed } from "./names.js";
import { planOf } from "./rewrite.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";
import { checkedBy, type Trial, testsTrial } from "./trial.js";

const TRIES = 4;
/** The model rewrites the chosen line, and this many on each side. */
const AROUND = 2;
const LINE = "line to change";
const SYSTEM = "You make small, exact changes to the files of a project.";

/** Finds the place, has the model rewrite a few lines there, and checks the result. A fix that fails is taken back. */
export async function change(work: Work, task: Task): Promise<Outcome> {
  const { job } = work;
  const [request, isFix] = [wordingOf(task), task.kind === "bug"];
  const found = linesIn(await job.call("find_lines", { request, purpose: isFix ? "bug" : "change" }));
  const named = pathsNamed(task.text, [...new Set(found.map(({ path }) => path))]);
  // The fault that a call shows may lie in another file. Any other change is made where the user says.
  const lines =
    named.length && !(isFix && callIn(task.text)) ? found.filter(({ path }) => named.includes(path)) : found;
  const opening = `${shownToModel(lines)}\n\nRequest: ${request}\n\nWhich line must change?`;
  let trial: Trial | undefined | null = null;
  let [choices, problem] = [choicesOf(lines), "I found no place for it."];
  let chosen: Line | undefined;
  const tried = new Set<string>();
  const windows = new Map<Line, Line[]>();

  for (let round = 0; round < TRIES && choices.length; round++) {
    // Each line gets two tries.
    const isRetry = round % 2 === 1;
    if (!isRetry) {
      const question = { system: SYSTEM, turns: [opening], maxTokens: 200 };
      // A fault is looked for first in the file of the function that shows it.
      const near = choicesOf(lines.filter(({ path }) => path === lines[0]?.path)).filter((own) =>
        choices.includes(own),
      );
      const text = (
        await job.fill(question, { [LINE]: { enum: isFix && !round && near.length ? near : choices } })
      )[LINE];
      chosen = lines.find((line) => line.text.trim() === text);
      choices = choices.filter((other) => other !== text || choices.length === 1);
    }
    if (!chosen) return unchanged("The model chose no line.");
    const { path, number } = chosen;
    const window =
      windows.get(chosen) ??
      linesIn(await job.call("show_lines", { path, first: number - AROUND, last: number + AROUND }));
    windows.set(chosen, window);
    if (!window.length) return unchanged(`${path} could not be read.`);
    const reply = await job.ask(
      rewriteQuestion(opening, request, window, chosen, isRetry ? problem : undefined),
    );
    const target = chosen;
    const plan = await job.once(() => planOf(work, task, window, target, reply));
    if (!plan || plan.problem !== undefined) {
      problem = plan?.problem ?? problem;
      continue;
    }
    if (tried.has(JSON.stringify(plan.edits))) continue;
    tried.add(JSON.stringify(plan.edits));

    if (trial === null)
      trial =
        (isFix && (await exampleTrial(work, task, (lines[0] as Line).path))) ||
        (await testsTrial(work, path, isFix));
    // A fix on the model's second choice of line is a guess, which only a check can bear out.
    if (isFix && !trial && round > 1) return unchanged("The model found no fix where it expected the fault.");
    const results = await job.callAll(plan.edits);
    const failure = results.find(({ isError }) => isError)?.text;
    if (results.every(({ isError }) => isError)) return unchanged(failure as string);
    const changed = `Changed ${path} at line ${plan.line}.`;
    if (failure) return { text: `${changed} A part of the change was not made: ${failure}`, isDone: false };

    const { passes = true, text = undefined } = (await trial?.()) ?? {};
    // Tests may hold the old value, and the user asked for the new one.
    if (passes || !isFix) return { text: changed + checkedBy(path, text), isDone: passes };
    problem = text as string;
    if ((await job.callAll(plan.undo)).some(({ isError }) => isError))
      return { text: `${changed} It is not the fix, and was not taken back. ${problem}`, isDone: false };
  }
  return unchanged(
    tried.size ? `No try passed the check, so each was taken back. With the last: ${problem}` : problem,
  );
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
