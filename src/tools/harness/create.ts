import { change } from "./change.js";
import { TEXT } from "./job.js";
import { codeIn } from "./merge.js";
import { extensionOf, looksLikePath, wordsIn } from "./names.js";
import { syntaxProblem } from "./syntax.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";
import { checkedBy } from "./trial.js";

const TRIES = 3;
const PATH = "path of the new file";
const SYSTEM = "You write new files for a project. Write only what is asked for.";

/** Has the model write one new file. A file that exists is changed, and never replaced. */
export async function create(work: Work, task: Task): Promise<Outcome> {
  const { job, files } = work;
  const request = wordingOf(task);
  const path = await pathFor(work, task);
  if (!path || (await job.once(async () => !!(await files.stat(path).catch(() => undefined)))))
    return change(work, { ...task, kind: "edit" });

  let problem: string | null | undefined;
  for (let round = 0; round < TRIES; round++) {
    const wish = `${request}${problem ? `\nAn earlier try failed: ${problem}` : ""}`;
    const lines = await contentFor(work, path, wish, !!problem);
    const content = `${lines?.join("\n").trimEnd()}\n`;
    problem = lines ? await job.once(() => syntaxProblem(work, path, "", content)) : "It was too long.";
    if (problem) continue;
    const { isError, text } = await job.call("write_file", { path, content });
    return isError
      ? unchanged(text)
      : { text: `Created ${path}.${checkedBy(path, undefined)}`, isDone: true };
  }
  return unchanged(`The model could not write ${path}. ${problem}`);
}

/** Asked for a code block, a model writes code, so a plain text is asked for as a field. */
async function contentFor({ job }: Work, path: string, wish: string, isRetry: boolean) {
  const question = { system: SYSTEM, maxTokens: 600, isRetry };
  if (!/^(?:\.txt)?$/.test(extensionOf(path)))
    return codeIn(
      await job.ask({
        ...question,
        turns: [`${wish}\n\nReply with only the content of ${path}, in a code block.`],
      }),
    );
  const field = `exact text of ${path}`;
  const text = (await job.fill({ ...question, turns: [wish] }, { [field]: TEXT }))[field];
  return typeof text === "string" ? text.split("\n") : undefined;
}

/** The path that the request gives. Each of its parts must stand in the request, so that none is invented. */
async function pathFor({ job }: Work, task: Task): Promise<string | undefined> {
  const given = wordsIn(task.text).filter(looksLikePath);
  const withFolder = given.filter((path) => path.includes("/") && extensionOf(path));
  if (withFolder.length === 1) return withFolder[0];
  const question = { system: SYSTEM, turns: [wordingOf(task)], maxTokens: 60 };
  const path = `${(await job.fill(question, { [PATH]: TEXT }))[PATH] ?? ""}`.replace(/^\.?\//, "");
  const words = wordsIn(task.text).flatMap((word) => word.split("/"));
  return path.split("/").every((part) => words.includes(part)) ? path : given[0];
}
