// Fixes a bug from its symptom. A fix that fails the check is taken back.
import { grammarOf } from "../code/tree-sitter.js";
import { change, rewrites } from "./change.js";
import { isAside } from "./corpus.js";
import { editsBetween, linesAt } from "./edits.js";
import { callIn, exampleTrial } from "./example.js";
import { type Line, linesIn, shownToModel } from "./listing.js";
import { namesIn, numbersIn, pathsNamed } from "./names.js";
import type { Plan } from "./rewrite.js";
import { isBoundary, passing, variantsOf } from "./slips.js";
import { isComment, nameDefinedBy } from "./structure.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";
import { type Trial, testsTrial } from "./trial.js";

const MOST_SLIPS = 2;
const FIX = "line that fixes the bug";

export async function fix(work: Work, task: Task): Promise<Outcome> {
  const request = wordingOf(task);
  let lines = await suspects(work, task, request);
  const path = lines[0]?.path;
  if (!path || !grammarOf(path)) return change(work, { ...task, kind: "edit" });
  const tests = await testsTrial(work, path);
  const trial = (await exampleTrial(work, task, path)) ?? tests?.asProof;
  if (!trial) return unproven(work, task, lines);
  if (trial.clue) lines = await suspects(work, task, `${trial.clue} ${request}`);

  let [problem, wasTried] = ["I found no place for it.", false];
  const feedback = { problem: undefined as string | undefined };
  for (const plans of [slips(work, task, lines, trial), rewrites(work, task, lines, feedback)]) {
    for await (const plan of plans) {
      if (plan.problem !== undefined) continue;
      const failure = (await work.job.callAll(plan.edits)).find(({ isError }) => isError);
      if (failure) return unchanged(failure.text);
      const results = [await trial.run()];
      if (results[0]?.passes && tests && trial !== tests.asProof) results.push(await tests.run());
      const [changed, said] = [
        `Changed ${plan.path} at line ${plan.line}.`,
        results.map(({ text }) => text).join(" "),
      ];
      if (results.every(({ passes }) => passes))
        return {
          text: `${changed} ${said}${plan.isOneOfSeveral ? " Other changes pass too, so read this one." : ""}`,
          isDone: true,
          touched: plan.touched,
        };
      if ((await work.job.callAll(plan.undo)).some(({ isError }) => isError))
        return { text: `${changed} It is not the fix, and was not taken back. ${said}`, isDone: false };
      [problem, feedback.problem, wasTried] = [said, said, true];
    }
  }
  return unchanged(
    wasTried
      ? `No try passed the check, so each was taken back. With the last: ${problem}`
      : "The model found no fix.",
  );
}

async function suspects({ job }: Work, task: Task, request: string): Promise<Line[]> {
  const found = linesIn(await job.call("find_lines", { request, purpose: "bug" }));
  const named = pathsNamed(task.text, [...new Set(found.map(({ path }) => path))]);
  // The fault that a call shows may lie in another file than the one that is named.
  return found.filter(
    ({ path }) => named.includes(path) || (!isAside(path) && (!named.length || callIn(task.text))),
  );
}

/** The one-token changes that pass the check. If there are several, the model says which comes first. */
async function* slips(
  work: Work,
  task: Task,
  lines: readonly Line[],
  { probe }: Trial,
): AsyncGenerator<Plan> {
  const { job } = work;
  const code = lines.filter(({ path, text }) => grammarOf(path) && !isComment(text));
  const all = job.has("shell") ? await passing(job, variantsOf(code, task.text), probe) : [];
  const boundaries = all.filter((variant) => isBoundary(variant, code));
  const found = boundaries.length ? boundaries : all;
  const turns = [`${shownToModel(lines)}\n\nBug report: ${task.english}`];
  const texts = [...new Set(found.map(({ text }) => text.trim()))];
  const best =
    texts.length > 1 &&
    (await job.fill({ system: "You fix bugs.", turns, maxTokens: 200 }, { [FIX]: { enum: texts } }))[FIX];
  found.sort((a, b) => Number(b.text.trim() === best) - Number(a.text.trim() === best));
  for (const { path, number, text } of found.slice(0, MOST_SLIPS)) {
    const plan = await job.once(async () => {
      const before = await linesAt(work, path);
      const after = before.with(number - 1, text);
      const isShownWhole = lines.some(
        (line) => line.path === path && line.number === number && line.text === before[number - 1],
      );
      const [edits, undo] = [editsBetween(path, before, after), editsBetween(path, after, before)];
      return isShownWhole
        ? { path, line: number, edits, undo, touched: path, isOneOfSeveral: found.length > 1 }
        : undefined;
    });
    if (plan) yield plan;
  }
}

/** With nothing to run, a small model's fix is mostly wrong. So it gets a try only where the request points. */
function unproven(work: Work, task: Task, lines: readonly Line[]): Promise<Outcome> | Outcome {
  const paths = [...new Set(lines.map(({ path }) => path))];
  const [names, numbers] = [namesIn(task.text), numbersIn(task.text)];
  const isPointedAt = ({ text }: Line) => !/^\s/.test(text) && names.includes(nameDefinedBy(text) ?? "");
  const homes = [...pathsNamed(task.text, paths), ...lines.filter(isPointedAt).map(({ path }) => path)];
  if (homes.length)
    return change(
      work,
      task,
      lines.filter(({ path }) => path === homes[0]),
    );
  const withNumber = lines.filter(
    ({ text }) => !isComment(text) && numbersIn(text).some((own) => own.length > 1 && numbers.includes(own)),
  );
  if (withNumber.length)
    return change(
      work,
      { ...task, kind: "edit" },
      withNumber.filter(({ path }) => path === withNumber[0]?.path),
    );
  return unchanged(
    `Nothing here can check a fix. Name the function, or give a call and what it should return. The fault may be in ${paths.join(" or ")}.`,
  );
}
