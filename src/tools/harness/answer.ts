import { LANGUAGES, type Language, stoppedIn } from "../../embeddings/search/keywords/languages.js";
import { codesIn, termsOf } from "../../embeddings/search/keywords/words.js";
import { TEXT } from "./job.js";
import { type Line, linesIn, listed, shownToModel } from "./listing.js";
import { isSameAmount, numbersIn } from "./names.js";
import { type Outcome, type Task, type Work, wordingOf } from "./task.js";

const PAGES = 2;
const SYSTEM = "Answer the question from the excerpts alone, in one short sentence.";
const ANSWER = "answer in a full sentence";
const NOT_CHANGED =
  "I took that for a question, and changed no file. For a change, say it as an instruction.";
/** With any other tool, the model may be able to answer what the files do not. */
const FOR_FILES =
  /^(?:(?:read|write|edit|move|delete)_file|list_files|search|shell|run_tests|(?:find|show)_(?:lines|name))$/;

/**
 * Answers from lines that exist, and names one. If one page of excerpts has no answer, it reads the next.
 * It gives nothing if the files have none of the question's words, and the model may know better by itself.
 */
export async function answer({ job }: Work, task: Task): Promise<Outcome | undefined> {
  const request = wordingOf(task);
  for (let page = 1; page <= PAGES; page++) {
    const lines = linesIn(await job.call("find_lines", { request, purpose: "answer", page }));
    if (!lines.length && page > 1) break;
    const shown = shownToModel(lines);
    const isRelated = wordsOf(request).some((word) => shown.toLowerCase().includes(word.slice(0, 5)));
    if (!isRelated && job.turn.tools.some(({ name }) => !FOR_FILES.test(name))) return undefined;
    const turns = [`${shown}\n\nQuestion: ${request}`];
    const text =
      `${(await job.fill({ system: SYSTEM, turns, maxTokens: 200 }, { [ANSWER]: TEXT }))[ANSWER] ?? ""}`.trim();
    const source = text && sourceOf(text, lines, request);
    if (source) return said(task, `${text}\n\n${listed({ ...source, text: source.text.trim() })}`);
    if (text && !isRelated)
      return said(task, `${text}\n\nThe files say nothing of this, so it is the model's own word.`);
  }
  return said(task, "I found nothing in the files that answers this.");
}

function wordsOf(text: string): string[] {
  return [...new Set(termsOf(text))].filter((word) => !stoppedIn(word).includes(LANGUAGES[0] as Language));
}

const said = ({ mayBeChange }: Task, text: string): Outcome => ({
  text: mayBeChange ? `${text}\n\n${NOT_CHANGED}` : text,
  isDone: true,
});

/** The line that has the most of an answer's rare words. There is none if the answer has a number or a name of code from nowhere. */
function sourceOf(text: string, lines: readonly Line[], request: string): Line | undefined {
  if (isInvented(text, `${request}\n${shownToModel(lines)}`)) return undefined;
  const asked = new Set(termsOf(request));
  const words = wordsOf(text);
  const held = lines.map(({ path, text }) => new Set(termsOf(`${path} ${text}`)));
  const weightOf = (word: string) =>
    (asked.has(word) ? 0.5 : /\d/.test(word) ? 3 : 1) / held.filter((own) => own.has(word)).length;
  const support = held.map((own) =>
    words.reduce((sum, word) => sum + (own.has(word) ? weightOf(word) : 0), 0),
  );
  const most = Math.max(...support);
  return most > 0 ? lines[support.indexOf(most)] : undefined;
}

function isInvented(text: string, known: string): boolean {
  const numbers = numbersIn(known).flatMap((number) => [number, ...number.split(".")]);
  return (
    numbersIn(text).some((number) => !numbers.some((other) => isSameAmount(number, other))) ||
    codesIn(text).some((code) => !termsOf(code).every((term) => known.toLowerCase().includes(term)))
  );
}
