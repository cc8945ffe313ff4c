import { LANGUAGES, languageOf } from "../../embeddings/search/keywords/languages.js";
import { folded, termsOf } from "../../embeddings/search/keywords/words.js";
import { callIn, valuesIn } from "./example.js";
import { type Job, TEXT } from "./job.js";
import { hasQuestionMark, numbersIn, quotedIn, wholeWord } from "./names.js";
import type { Task } from "./task.js";

type Kind = Task["kind"];

/**
 * The words with which the model may go on in a sentence about the request. A small model finishes a sentence
 * far better than it chooses a label, if the word that it wants is among the choices.
 */
const VERBS: Record<Kind, string> = {
  question: "tell explain answer find show compare check confirm",
  edit: "change set increase reduce update remove make replace turn modify",
  add: "add",
  bug: "fix",
  create: "create write save",
  rename: "rename",
  other: "run",
};
const OPEN_QUESTIONS = ["what", "which", "how", "where", "who", "when", "to know"];
const [IS_THERE, CAN_THEY] = ["if there", "if they"];
/** A polite request is reported with these too, as in "The user asks if the limit can be raised". */
const OTHER_REPORTS = ["if you", "if the", "if it", "if a", "if this", "whether", "why", "about", "you"];

const ASKS = "The user asks ";
export const WANTS = "They want me to ";
export const SAY_WISH = "Say what the user wants you to do.";
const EXAMPLES = [
  ["The limit is too low, can you make it 50?", "change the limit"],
  ["Can I lower the limit to 5?", "tell them if they can"],
  ["sort([2, 1]) gives me [2, 1] but it should be [1, 2]", "fix sort"],
  ["I have to edit the title. Show me the line.", "tell them the line"],
  ["Add sum.py with a function that adds numbers", "create sum.py"],
  ["Is there a way to switch retries off?", "tell them if there is"],
  ["Can getAll be called fetchAll?", "rename getAll"],
  ["Timeouts should be 9 s", "change the timeout"],
];

/** A small model tells a question from a wish by how its own reply would begin. */
const CONFIRMATIONS = ["it was", "it is", "it has", "it does", "there is", "they did", "you should"].map(
  (end) => `Yes, ${end}`,
);
const PROMISE = "OK, I will";
const REPLIES = [
  ["Was the port changed to 80?", "Yes, it was"],
  ["Can you change the port to 80?", PROMISE],
  ["is there a helper for dates", "Yes, there is"],
  ["loadUser is a bad name, call it findUser", PROMISE],
  ["has old_name been replaced with new_name", "Yes, it has"],
  ["sum([1]) gives 0 but it should be 1", PROMISE],
  ["Could we drop the cache?", PROMISE],
  ["did anyone add docs/faq.md?", "Yes, they did"],
  ["The limit is too low, it should be 50", PROMISE],
];

const TRANSLATION = "English translation";

/** Asks the model what the user wants. It gives nothing if the reply cannot be read. */
export async function understand(job: Job, text: string): Promise<Task | undefined> {
  const english = await inEnglish(job, text);
  const report = await reportOf(job, english);
  const isAsked = hasQuestionMark(text);
  if (OPEN_QUESTIONS.includes(report) || (isAsked && report === IS_THERE))
    return { kind: "question", text, english, isOpenQuestion: !english.includes(`, ${clauseOf(english)}`) };
  const examples = EXAMPLES.map(([message, wish]) => `Message: ${message}\n"${WANTS}${wish}"\n\n`).join("");
  const verb = await nextWord(job, SAY_WISH, `${examples}Message: ${english}`, WANTS, verbs());
  // A call with its values reports a bug, if the fault is what is to be found, or the first look saw a wish to change it.
  const call = !isAsked && VERBS.question.split(" ").includes(verb) && callIn(text);
  const values = call ? valuesIn(text.replace(call, " ")).length : 0;
  const isBug = verb === "find" ? values > 1 : values > 0 && ["to change", "to fix"].includes(report);
  const kind = isBug
    ? "bug"
    : (Object.keys(VERBS) as Kind[]).find((own) => VERBS[own].split(" ").includes(verb));
  // In doubt it is a question, since that error changes no file.
  const isDoubtful = isAsked && report === CAN_THEY && kind !== "bug" && kind !== "rename";
  const mayBeChange = isDoubtful || !isAsked || numbersIn(text).length + quotedIn(text).length > 0;
  return (
    kind && {
      kind: isDoubtful ? "question" : kind,
      text,
      english,
      mayBeChange,
      isInstruction: report.startsWith("to "),
      setsValue: kind === "edit" && verb !== "remove",
    }
  );
}

/** The last look before a change. "Was a renamed to b?" has all the words of one, and asks for none. */
export async function unlessQuestion(job: Job, task: Task): Promise<Task> {
  if (task.kind === "question" || task.kind === "other" || task.isInstruction) return task;
  const examples = REPLIES.map(([message, reply]) => `Message: ${message}\n"${reply}"\n\n`).join("");
  const start = await nextWord(
    job,
    "Begin a reply to the message.",
    `${examples}Message: ${task.english}`,
    "",
    [...CONFIRMATIONS, PROMISE],
  );
  return CONFIRMATIONS.includes(start) ? { ...task, kind: "question", mayBeChange: true } : task;
}

const verbs = () => Object.values(VERBS).flatMap((words) => words.split(" "));

/** The clause that has the question mark, or else the message. */
const clauseOf = (text: string) =>
  text.split(/(?<=[,;:.!?])\s+/).findLast((own) => hasQuestionMark(own) && own.split(" ").length > 3) ?? text;

/** How the model reports that clause. This is short, and settles most questions. */
function reportOf(job: Job, text: string): Promise<string> {
  const words = [
    ...OPEN_QUESTIONS,
    IS_THERE,
    CAN_THEY,
    ...OTHER_REPORTS,
    ...verbs().map((verb) => `to ${verb}`),
  ];
  return nextWord(
    job,
    "Report the user's message in indirect speech.",
    `Message: ${clauseOf(text)}`,
    ASKS,
    words,
  );
}

export async function nextWord(
  job: Job,
  system: string,
  text: string,
  start: string,
  words: readonly string[],
) {
  const reply = await job.ask(
    { system, turns: [text], maxTokens: 40 },
    { enum: words.map((word) => start + word) },
  );
  return words.find((word) => reply.search(wholeWord(start + word)) >= 0) ?? "";
}

/** Code is written in English words, and a small model understands them best. */
async function inEnglish(job: Job, text: string): Promise<string> {
  const language = languageOf(termsOf(text).map(folded));
  if (language ? language === LANGUAGES[0] : /^[\s -~]*$/.test(text)) return text;
  const system = "Translate the message into English.";
  const reply = await job.fill(
    { system, turns: [text], maxTokens: 30 + text.length },
    { [TRANSLATION]: TEXT },
  );
  return `${reply[TRANSLATION] || text}`;
}
