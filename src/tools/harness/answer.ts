import { codesIn, finderOf, termsOf } from "../../embeddings/search/keywords/words.js";
import { isAside } from "./corpus.js";
import { type Job, TEXT } from "./job.js";
import { type Line, linesIn, listed, shownToModel } from "./listing.js";
import { contentWordsOf, isSameAmount, numbersIn, pathsNamed, wordsIn } from "./names.js";
import { isComment, isProse } from "./structure.js";
import { type Outcome, type Task, type Work, wordingOf } from "./task.js";
import { lackedAmong } from "./unknown-names.js";

const PAGES = 2;
/** A number or a name of code that a line shares with the answer counts as this many words. */
const EXACT_WEIGHT = 5;
const FEW_WORDS = 3;
const DATE = /\d{4}-\d\d-\d\d/;
const PRODUCT = /\d\s*(?:<<|\*)/;
const SYSTEM = "Answer the question from the excerpts alone, in one short sentence.";
const ANSWER = "answer in a full sentence";
const NOTHING = "I found nothing in the files that answers this.";
const NOT_CHANGED =
  "I took that for a question, and changed no file. For a change, say it as an instruction.";
/** With any other tool, the model may be able to answer what the files do not. */
const FOR_FILES =
  /^(?:(?:read|write|edit|move|delete)_file|list_files|search|shell|run_tests|(?:find|show)_(?:lines|name))$/;

/**
 * Answers from lines that exist, and names one. If one page of excerpts has no answer, it reads the next.
 * It gives nothing if the files have none of the question's words, and the model may know better by itself.
 */
export async function answer(work: Work, task: Task): Promise<Outcome | undefined> {
  const { job } = work;
  const request = wordingOf(task);
  for (let page = 1; page <= PAGES; page++) {
    const lines = linesIn(await job.call("find_lines", { request, purpose: "answer", page }));
    if (!lines.length && page > 1) break;
    const shown = shownToModel(lines);
    const isRelated = hasWordOf(request, shown);
    if (!isRelated && job.turn.tools.some(({ name }) => !FOR_FILES.test(name))) return undefined;
    const text = await answerTo(job, `${shown}\n\nQuestion: ${request}`);
    // A small model readily explains a name that is only in the question.
    const unseen = wordsIn(task.text).filter((word) => !shown.toLowerCase().includes(word.toLowerCase()));
    const lacked = isRelated ? await lackedAmong(work, unseen) : new Map<string, string>();
    const missing = [...lacked.values()].map((sentence) => `${sentence} `).join("");
    if ([...lacked.keys()].some((word) => text.includes(word)))
      return said(task, `${NOTHING} ${missing.trim()}`);
    const source = text && sourceOf(text, lines, request);
    if (source) return said(task, `${missing}${text}\n\n${listed({ ...source, text: source.text.trim() })}`);
    if (text && !isRelated)
      return said(task, `${text}\n\nThe files say nothing of this, so it is the model's own word.`);
  }
  return said(task, NOTHING);
}

/** A field keeps a model short. But it ends the field by mistake where it opens a quotation, or fills in a template, and then it is asked for plain text. */
async function answerTo(job: Job, prompt: string): Promise<string> {
  const question = { system: SYSTEM, turns: [prompt], maxTokens: 200 };
  const text = `${(await job.fill(question, { [ANSWER]: TEXT }))[ANSWER] ?? ""}`;
  return (/^\{| $/.test(text) ? await job.ask(question) : text).trim();
}

const said = ({ mayBeChange }: Task, text: string): Outcome => ({
  text: mayBeChange ? `${text}\n\n${NOT_CHANGED}` : text,
  isDone: true,
});

/** The line that has the most of what an answer adds to the question. There is none if the answer has a number or a name of code from nowhere. */
function sourceOf(text: string, lines: readonly Line[], request: string): Line | undefined {
  if (isInvented(text, `${request}\n${shownToModel(lines)}`)) return undefined;
  const asked = new Set(termsOf(request));
  const exact = [...codesIn(text), ...numbersIn(text)].filter((value) => !request.includes(value));
  const added = numbersIn(text).filter((number) => !numbersIn(request).includes(number));
  const words = [...new Set([...contentWordsOf(text), ...contentWordsOf(request)])];
  const held = lines.map((line) => new Set(termsOf(line.text)));
  const weightOf = (word: string) =>
    (asked.has(word) ? 1 : 2) / Math.sqrt(held.filter((own) => own.has(word)).length);
  const named = pathsNamed(
    request,
    lines.map(({ path }) => path),
  );
  const support = lines.map(({ path, text: own }, at) => {
    if (added.length && !added.some((number) => givesNumber({ path, text: own }, number, request))) return 0;
    const shared = words.filter((word) => held[at]?.has(word));
    const values = exact.filter((value) => path.endsWith(value) || finderOf(value)(own)).length;
    // One common word is chance, unless the answer has hardly another.
    const isChance =
      shared.length < 2 &&
      !values &&
      contentWordsOf(text).filter((word) => !asked.has(word)).length > FEW_WORDS;
    const weight = named.includes(path) ? 2 : isAside(path) || isComment(own) ? 0.7 : 1;
    return isChance
      ? 0
      : weight * (shared.reduce((sum, word) => sum + weightOf(word), 0) + EXACT_WEIGHT * values);
  });
  const most = Math.max(...support);
  return most > 0 ? lines[support.indexOf(most)] : undefined;
}

/** Whether a line gives a number as code, as a version or a date, or in the words of the question. Any text has some by chance. */
function givesNumber({ path, text }: Omit<Line, "number">, number: string, request: string): boolean {
  const own = numbersIn(text).filter((other) => other !== "1" || number === "1" || PRODUCT.test(text));
  if (hasWordOf(request, text))
    return digitsIn(text).includes(number) || own.some((other) => isPartOf(number, other));
  const isCode = !isProse(path) && !isAside(path) && !isComment(text);
  const isPlain = isCode || number.includes(".") || (number.length === 4 && DATE.test(text));
  return isPlain && own.some((other) => isSameAmount(number, other));
}

const isPartOf = (number: string, other: string) =>
  isSameAmount(number, other) || other.startsWith(`${number}.`);
/** The numbers that end names, such as the 8 of `utf8`. */
const digitsIn = (text: string): string[] => text.match(/(?<=[a-z])\d+/gi) ?? [];
const hasWordOf = (request: string, text: string) =>
  contentWordsOf(request).some((word) => word.length > 1 && text.toLowerCase().includes(word.slice(0, 5))) ||
  numbersIn(request).some((number) => numbersIn(text).includes(number));

function isInvented(text: string, known: string): boolean {
  const numbers = [...numbersIn(known), ...digitsIn(known)];
  return (
    numbersIn(text).some((number) => !numbers.some((other) => isPartOf(number, other))) ||
    codesIn(text).some(
      (code) =>
        !code
          .toLowerCase()
          .split(/[^\p{L}\d_]+/u)
          .every((piece) => known.toLowerCase().includes(piece)),
    )
  );
}
