import { grammarOf } from "../code/tree-sitter.js";
import { change } from "./change.js";
import { editsBetween, linesAt } from "./edits.js";
import type { Call } from "./job.js";
import { isPartial, linesIn } from "./listing.js";
import { fileNameOf, isCodeName, isFileName, looksLikePath, quotedIn, stemOf, wordsIn } from "./names.js";
import { withFileRenamed, withNameRenamed } from "./renamed.js";
import { isProse, nameDefinedBy } from "./structure.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";
import { testsTrial } from "./trial.js";

const [OLD, NEW] = ["old name", "new name"];

/** The model only says which two words of the request are the names. Code makes the edits. */
export async function rename(work: Work, task: Task): Promise<Outcome> {
  const { job, files } = work;
  const [from, to] = task.names ?? (await namesFor(work, task));
  const asEdit = () => change(work, { ...task, kind: "edit", setsValue: true });
  if (!from || !to || (await areTexts(work, task, [from, to]))) return asEdit();

  const isFile =
    looksLikePath(from) &&
    (await job.once(async () => (await files.stat(from).catch(() => undefined))?.kind === "file"));
  const name = isFile ? stemOf(from) : (from.split(".").at(-1) as string);
  const found = await job.call("find_name", { name });
  const paths = linesIn(found).map(({ path }) => path);
  if (isPartial(found)) return unchanged(`There are too many files to find every use of ${name}.`);
  if (isFile && !job.has("move_file")) return unchanged("The agent has no tool that moves a file.");
  const target = isFile && !to.includes("/") ? from.slice(0, -fileNameOf(from).length) + to : to;
  if (isFile && target.slice(0, -fileNameOf(target).length) !== from.slice(0, -fileNameOf(from).length))
    return unchanged("The harness renames a file only within its folder, since its imports would break.");

  const plan = await job.once(async () => {
    const sources = await Promise.all(
      paths.map(async (path) => ({ path, lines: await linesAt(work, path) })),
    );
    const renamed = isFile
      ? withFileRenamed(sources, from, target)
      : withNameRenamed(sources, name, to.split(".").at(-1) as string, task.text);
    if (typeof renamed !== "object") return renamed;
    const changed = sources.map(({ path, lines }) => ({ path, lines, after: renamed.get(path) ?? lines }));
    return {
      edits: changed.flatMap(({ path, lines, after }) => editsBetween(path, lines, after)),
      undo: changed.flatMap(({ path, lines, after }) => editsBetween(path, after, lines)),
    };
  });
  if (!plan) return asEdit();
  if (typeof plan === "string") return unchanged(plan);
  const move = (from: string, to: string): Call[] => (isFile ? [["move_file", { from, to }]] : []);
  return applied(
    work,
    [...plan.edits, ...move(from, target)],
    [...move(target, from), ...plan.undo],
    `${from} to ${target}`,
  );
}

/** As in: change the logger's name from "a" to "b". Both are quoted, and the code has one as a text and defines neither. */
async function areTexts({ job }: Work, task: Task, names: readonly string[]): Promise<boolean> {
  if (!names.every((name) => quotedIn(task.text).includes(name) && !task.text.includes(`\`${name}`)))
    return false;
  const lines = linesIn(await job.call("find_lines", { request: wordingOf(task), purpose: "change" }));
  const code = lines.filter(({ path }) => !isProse(path)).map(({ text }) => text);
  return (
    code.some((text) => quotedIn(text).some((own) => names.includes(own))) &&
    !code.some((text) => names.includes(nameDefinedBy(text) ?? ""))
  );
}

/** The old name and the new one. Words that only code would spell so are offered alone, if there are enough. */
async function namesFor({ job }: Work, task: Task): Promise<(string | undefined)[]> {
  const all = wordsIn(task.text);
  const paths = all.filter(isFileName);
  const names = all.filter((word) => isCodeName(word) && !isFileName(word));
  // One path says where the name is. Two may be a file's old name and its new one.
  const words = paths.length === 1 && names.length ? all.filter((word) => word !== paths[0]) : all;
  const choose = async (field: string, among: string[]) => {
    const question = { system: "The user wants something renamed.", turns: [wordingOf(task)], maxTokens: 60 };
    const chosen =
      among.length > 1 ? (await job.fill(question, { [field]: { enum: among } }))[field] : among[0];
    return among.find((word) => word === chosen);
  };
  const isSure = names.length > 1 && paths.length < 2;
  const from = await choose(OLD, isSure ? names : words);
  const others = names.filter((name) => name !== from);
  return [
    from,
    from &&
      (await choose(
        NEW,
        others.length && !isFileName(from) ? others : words.filter((word) => word !== from),
      )),
  ];
}

async function applied(
  work: Work,
  calls: readonly Call[],
  undo: readonly Call[],
  what: string,
): Promise<Outcome> {
  const { job } = work;
  const pathOf = ([, args]: Call) => (args as { path?: string }).path ?? (args as { to: string }).to;
  const tests = await testsTrial(work, calls.map(pathOf).find(grammarOf) ?? "");
  const results = await job.callAll(calls);
  const pathsWhere = (isError: boolean) => [
    ...new Set(calls.filter((_, at) => results[at]?.isError === isError).map(pathOf)),
  ];
  const [done, failed] = [pathsWhere(false), pathsWhere(true)];
  const failure = results.find(({ isError }) => isError)?.text ?? "";
  if (!done.length) return unchanged(failure);
  const text = `Renamed ${what} in ${done.join(", ")}.`;
  if (failed.length)
    return { text: `${text} The old name is still in ${failed.join(", ")}. ${failure}`, isDone: false };
  const { passes = true, text: said = "Nothing was run to check it." } = (await tests?.run()) ?? {};
  if (passes) return { text: `${text} ${said}`, isDone: true, touched: text };
  // Unlike a new value, a new name must not change what the code does.
  return (await job.callAll(undo)).some(({ isError }) => isError)
    ? { text: `${text} It broke the tests, and was not wholly taken back. ${said}`, isDone: false }
    : unchanged(`Renaming ${what} broke the tests, so it was taken back. ${said}`);
}
