// Adds a key to a file of settings, or a line to a list or a text.
import { grammarOf } from "../code/tree-sitter.js";
import { change, linesFor } from "./change.js";
import { create } from "./create.js";
import { editsBetween, linesAt } from "./edits.js";
import { TEXT } from "./job.js";
import { isKeyed, sectionsIn, withKey } from "./keys.js";
import { choicesOf, type Line, shownToModel } from "./listing.js";
import { isFileName, pathsNamed, quotedIn, wordsIn } from "./names.js";
import { syntaxProblem } from "./syntax.js";
import { type Outcome, type Task, unchanged, type Work, wordingOf } from "./task.js";

const SYSTEM = "You add what is asked for to a file.";
const [MAX_WORDS, MAX_VALUE_WORDS] = [40, 8];
const [TOP, END, START] = ["the top level", "at the end", "at the start"];

export async function add(work: Work, task: Task): Promise<Outcome> {
  const { job } = work;
  const request = wordingOf(task);
  const found = await linesFor(work, task);
  const [path, other] = pathsNamed(task.text, [...new Set(found.map((line) => line.path))]);
  const isPath = (word: string) => isFileName(word) && word.includes("/");
  if (!path && wordsIn(task.text).some(isPath)) return create(work, task);
  if (!path || other || grammarOf(path)) return change(work, task, found);

  const shown = found.filter((line) => line.path === path);
  const before = (await job.once(() => linesAt(work, path))) ?? [];
  const after = await (isKeyed(path) ? withNewKey : withNewLine)(work, request, shown, before);
  if (!after) return change(work, task, found);
  const edits = editsBetween(path, before, after);
  if (!edits.length) return unchanged(`${path} has that already.`);
  const replaced = after.length === before.length && before.find((line, at) => line !== after[at]);
  if (replaced && isKeyed(path) && /\w/.test(replaced.split(/[:=]/).slice(1).join("")))
    return unchanged(
      `${path} has ${replaced.trim().replace(/,$/, "")} already. To replace that, ask for a change.`,
    );
  if (await job.once(() => syntaxProblem(work, path, before.join("\n"), after.join("\n"))))
    return change(work, task, found);
  const failure = (await job.callAll(edits)).find(({ isError }) => isError);
  const at = after.findIndex((line, index) => line.replace(/,$/, "") !== before[index]?.replace(/,$/, ""));
  return failure
    ? unchanged(failure.text)
    : { text: `Changed ${path} at line ${at + 1}.`, isDone: true, touched: `${path}\n${after[at]}` };
}

/** The model does not see the file, whose keys and values it would copy. */
async function withNewKey({ job }: Work, asked: string, shown: Line[], lines: string[]) {
  const { path } = shown[0] as Line;
  const request = asked.toLowerCase();
  // A key that the request does not have would be the model's guess.
  const keys = [...quotedIn(asked), ...wordsIn(asked), ...(asked.match(/\w+(?::[\w-]+)+/g) ?? [])];
  const all = sectionsIn(path, lines);
  // "A script" names the section "scripts".
  const meant = all.filter(({ name }) =>
    wordsIn(request).some(
      (word) =>
        word.length > 3 && name.toLowerCase().startsWith(word.slice(0, -1)) && name.length - word.length < 3,
    ),
  );
  const sections = meant.length
    ? meant
    : all.filter(({ at }) => shown.some(({ number }) => number === at + 1));
  const { section, key, value } = await job.fill(
    { system: SYSTEM, turns: [`Request: ${asked}\n\nWhich key do you add?`], maxTokens: 150 },
    {
      section: { enum: [...new Set(sections.map(({ name }) => name)), ...(meant.length ? [] : [TOP])] },
      key: { enum: [...new Set(keys)].filter((key) => key !== path) },
      value: { anyOf: [{ enum: phrasesIn(asked) }, { type: "number" }, { type: "boolean" }] },
    },
  );
  return typeof key === "string" && keys.includes(key) && value !== undefined
    ? withKey(path, lines, sections.find(({ name }) => name === section)?.at, key, value)
    : undefined;
}

/** What a request may give as a value: a quotation, or a few words in a row. */
function phrasesIn(request: string): string[] {
  const words = request.split(/\s+/).slice(0, MAX_WORDS);
  const runs = words.flatMap((_, from) =>
    words.slice(from, from + MAX_VALUE_WORDS).map((_, more) => words.slice(from, from + more + 1).join(" ")),
  );
  const plain = runs.filter((run) => !/["'`]/.test(run)).map((run) => run.replace(/(?<=\w)[.,;]$/, ""));
  return [...new Set([...quotedIn(request), ...plain])];
}

async function withNewLine({ job }: Work, request: string, shown: Line[], lines: string[]) {
  const places = choicesOf(shown).map((text) => `after ${text}`);
  const { "new line": line, where } = await job.fill(
    { system: SYSTEM, turns: [`${shownToModel(shown)}\n\nRequest: ${request}`], maxTokens: 200 },
    { "new line": TEXT, where: { enum: [END, START, ...places] } },
  );
  if (typeof line !== "string" || !line.trim()) return undefined;
  if (lines.some((own) => own.trim() === line.trim())) return undefined;
  const end = lines.findLastIndex((own) => own.trim()) + 1;
  const at =
    where === START ? 0 : (shown.find(({ text }) => where === `after ${text.trim()}`)?.number ?? end);
  return lines.toSpliced(at, 0, ...line.trimEnd().split("\n"));
}
