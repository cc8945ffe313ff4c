// A request that has a name which the project lacks is often for a new file or a rename, however it is worded.

import { grammarOf } from "../code/tree-sitter.js";
import { callIn } from "./example.js";
import { linesIn } from "./listing.js";
import { isCodeName, isFileName, numbersIn, quotedIn, wordsIn } from "./names.js";
import type { Task, Work } from "./task.js";
import { nextWord, SAY_WISH, WANTS } from "./understand.js";

const MOST_NAMES = 4;

/** The task, of another kind if the model says so once it knows which name is new. */
export async function withUnknownNames(work: Work, task: Task): Promise<Task> {
  if (task.isOpenQuestion || !["question", "edit", "bug", "rename"].includes(task.kind)) return task;
  const words = wordsIn(task.text);
  const path = task.kind !== "rename" && (await newPathIn(work, words));
  if (path)
    return chosen(work, task, `There is no file ${path} yet.`, {
      [`create the file ${path}`]: "create",
      [`find the file ${path}`]: task.kind,
    });

  const names = words.filter((word) => isCodeName(word) && /^[\w$]+$/.test(word));
  const hasValues =
    callIn(task.text) ||
    numbersIn(task.text).length ||
    quotedIn(task.text).some((text) => !words.includes(text));
  if (!names.length || names.length > MOST_NAMES || hasValues) return task;
  const found = await work.job.callAll(names.map((name) => ["find_name", { name }]));
  const [name, other] = names.filter(
    (_, at) => found[at] && !found[at].isError && !linesIn(found[at]).length,
  );
  if (!name || other) return task;
  const old = names.length === 2 ? names.find((own) => own !== name) : undefined;
  // A missing name that comes first may be the old one, misspelt or renamed already.
  const known: Task = { ...task, names: old && old === names[0] ? [old, name] : undefined };
  if (task.kind === "rename") return known;
  return chosen(work, known, `Nothing in the project is called ${name} yet.`, {
    [`rename ${old ?? "it"} to ${name}`]: "rename",
    [`add ${name}`]: task.kind,
    [`explain ${name}`]: task.kind,
  });
}

/** A file of code that is not there, in a folder that is. A bare name may stand for a file deeper down. */
function newPathIn({ job, files }: Work, words: readonly string[]): Promise<string | null | undefined> {
  const [path, other] = words.filter((word) => isFileName(word) && word.includes("/") && grammarOf(word));
  if (!path || other) return Promise.resolve(undefined);
  const kindOf = async (own: string) => (await files.stat(own).catch(() => undefined))?.kind;
  return job.once(async () =>
    !(await kindOf(path)) && (await kindOf(path.slice(0, path.lastIndexOf("/")))) ? path : undefined,
  );
}

async function chosen(
  { job }: Work,
  task: Task,
  fact: string,
  kinds: Record<string, Task["kind"]>,
): Promise<Task> {
  const wish = await nextWord(
    job,
    SAY_WISH,
    `${fact}\nMessage: ${task.english === task.text ? task.text : `${task.text}\n(${task.english})`}`,
    WANTS,
    Object.keys(kinds),
  );
  return { ...task, kind: kinds[wish] ?? task.kind };
}

/** The names and paths among `words` that the project lacks, each with a sentence that says so. */
export async function lackedAmong(
  { job, files }: Work,
  words: readonly string[],
): Promise<Map<string, string>> {
  const [own, lacked] = [[...new Set(words)], new Map<string, string>()];
  // One that begins with a capital may be a product, such as TypeScript.
  const names = own
    .filter((word) => isCodeName(word) && /^[\w$]+$/.test(word) && /^[a-z]|_/.test(word))
    .slice(0, MOST_NAMES);
  const found = names.length ? await job.callAll(names.map((name) => ["find_name", { name }])) : [];
  for (const [at, name] of names.entries())
    if (found[at] && !found[at].isError && !linesIn(found[at]).length)
      lacked.set(name, `Nothing in the project is called ${name}.`);
  for (const path of own.filter((word) => isFileName(word) && /^\w[\w.-]*\//.test(word)).slice(0, MOST_NAMES))
    if (
      await job.once(() =>
        files.stat(path).then(
          (info) => !info,
          () => false,
        ),
      )
    )
      lacked.set(path, `The project's folder has no ${path}.`);
  return lacked;
}
