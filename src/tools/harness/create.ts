import { grammarOf } from "../code/tree-sitter.js";
import { change } from "./change.js";
import { isAside } from "./corpus.js";
import { linesAt } from "./edits.js";
import { TEXT } from "./job.js";
import { type Line, linesIn, shownToModel } from "./listing.js";
import { codeIn } from "./merge.js";
import { extensionOf, fileNameOf, looksLikePath, namesIn, wordsIn } from "./names.js";
import { blockEnd, isImport, nameDefinedBy, opensCode } from "./structure.js";
import { syntaxProblem } from "./syntax.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";
import { checkedBy, compiled } from "./trial.js";

const TRIES = 3;
const PATH = "path of the new file";
const PACKAGE = /^package [\w.]+;?$/;
const SYSTEM = "You write new files for a project. Write only what is asked for, in as few lines as you can.";

/** Has the model write one new file. A file that exists is changed, and never replaced. */
export async function create(work: Work, task: Task): Promise<Outcome> {
  const { job, files } = work;
  const request = wordingOf(task);
  const path = await pathFor(work, task);
  if (!path || (await job.once(async () => !!(await files.stat(path).catch(() => undefined)))))
    return change(work, { ...task, kind: "edit" });

  const declaration = await job.once(() => packageLineBeside(work, path));
  const known = grammarOf(path) ? await contextFor(work, request) : [];
  const context = known.length ? `The project has this already:\n\n${shownToModel(known)}\n\nRequest: ` : "";
  let problem: string | null | undefined;
  let [written, fault]: (string | undefined)[] = [];
  for (let round = 0; round < TRIES; round++) {
    const wish = `${context}${request}${problem ? `\nAn earlier try failed: ${problem}` : ""}`;
    const lines = await contentFor(work, path, wish, !!problem);
    const own = declaration
      ? [
          declaration,
          "",
          ...withoutIdleImports(withoutRepeats(lines ?? [], context)).filter((line) => !PACKAGE.test(line)),
        ]
      : lines && withImports(lines, path, known);
    const content = `${own
      ?.join("\n")
      .replace(/^(package .*\n)\s*\n/, "$1\n")
      .trimEnd()}\n`;
    problem = lines ? await job.once(() => syntaxProblem(work, path, "", content)) : "It was too long.";
    if (problem) continue;
    if (content === written) break;
    const { isError, text } = await job.call("write_file", { path, content });
    if (isError && written === undefined) return unchanged(text);
    if (isError) break;
    written = content;
    const { passes = true, text: said = undefined } = (await compiled(work, path)) ?? {};
    if (passes)
      return {
        text: `Created ${path}.${checkedBy(path, said)}`,
        isDone: true,
        touched: `${path}\n${content}`,
      };
    [problem, fault] = [said, said];
  }
  return written === undefined
    ? unchanged(`The model could not write ${path}. ${problem}`)
    : { text: `Created ${path}, but it does not compile. ${fault}`, isDone: false };
}

/** The code that the request speaks of. */
async function contextFor({ job }: Work, request: string): Promise<Line[]> {
  return linesIn(await job.call("find_lines", { request, purpose: "create" }));
}

/** A model copies a call from the file next door, and forgets its import. */
function withImports(lines: readonly string[], path: string, known: readonly Line[]): string[] {
  const isLacking = (name: string) =>
    lines.some((line) => line.includes(`${name}(`)) &&
    !lines.some((line) => nameDefinedBy(line) === name || (isImport(line) && namesIn(line).includes(name)));
  const lacking = known.filter(
    (line) =>
      folderOf(line.path) === folderOf(path) &&
      isImport(line.text) &&
      namesIn(line.text).some((name) => name !== "require" && isLacking(name)),
  );
  return lacking.length ? [...lacking.map(({ text }) => text), "", ...lines] : [...lines];
}

const folderOf = (path: string) => path.slice(0, -fileNameOf(path).length);

/** In Go and Java, the files of a folder begin with the same line, which a model cannot know. */
async function packageLineBeside(work: Work, path: string): Promise<string | undefined> {
  const folder = folderOf(path);
  const entries = await work.files.list(folder || ".").catch(() => []);
  const beside = entries.find(({ name }) => extensionOf(name) === extensionOf(path) && !isAside(name));
  const lines = beside && grammarOf(path) ? await linesAt(work, folder + beside.name).catch(() => []) : [];
  return lines.find((text) => PACKAGE.test(text));
}

/** The files of such a package share their definitions, so those that the model was shown may not stand twice. */
function withoutRepeats(lines: readonly string[], context: string): string[] {
  const shown = context.split("\n");
  const repeats = lines.flatMap((line, at) =>
    /^\w/.test(line) && opensCode(line) && shown.includes(line) ? { at, end: blockEnd(lines, at) } : [],
  );
  return lines.filter((_, index) => !repeats.some(({ at, end }) => index >= at && index < end));
}

/** Go refuses an import that is not used. */
function withoutIdleImports(lines: readonly string[]): string[] {
  const code = lines.join("\n");
  return lines.filter((line) => {
    const name = /^(?:import |\t)"(?:[a-z]+\/)*([a-z][a-z\d]+)"$/.exec(line)?.[1];
    return !name || /^v\d+$/.test(name) || code.includes(`${name}.`);
  });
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
  return /[./A-Z]/.test(path) && path.split("/").every((part) => words.includes(part)) ? path : given[0];
}
