import { LANGUAGES, languageOf } from "../../embeddings/search/keywords/languages.js";
import { folded, termsOf } from "../../embeddings/search/keywords/words.js";
import { type Job, TEXT } from "./job.js";
import { numbersIn, quotedIn } from "./names.js";
import type { Task } from "./task.js";

/** A small model finishes a sentence far better than it chooses a label. */
const WISHES: Record<Task["kind"], string> = {
  question: "The user wants to know something.",
  edit: "The user wants to change a file.",
  bug: "The user wants to fix a bug.",
  create: "The user wants to create a file.",
  rename: "The user wants to rename something.",
  other: "The user wants to run a command.",
};

const EXAMPLES: [message: string, kind: Task["kind"]][] = [
  ["which port does it use", "question"],
  ["Timeouts should be 9 s instead of 5.", "edit"],
  ["pad('a', 2) gives 'a', not 'a '. Can you repair it?", "bug"],
  ["Where would I change the limit?", "question"],
  ["I'd like a sum.py that adds numbers", "create"],
  ["Add tea to the end of list.txt", "edit"],
  ["Switch logging on in app.ini", "edit"],
  ["Can getAll be called fetchAll?", "rename"],
  ["Tell me how to edit a.txt", "question"],
  ["Add lib/b.js with a function that returns 1", "create"],
  ["sort([2, 1]) returns [2, 1] but it should be [1, 2]", "bug"],
  ["Could you raise the limit to 50?", "edit"],
  ["Rename old_name to new_name everywhere", "rename"],
  ["start the build", "other"],
];

const TRANSLATION = "English translation";

/** Asks the model what the user wants. It gives nothing if the reply cannot be read. */
export async function understand(job: Job, text: string): Promise<Task | undefined> {
  const english = await inEnglish(job, text);
  const examples = EXAMPLES.map(([message, kind]) => `"${message}"\n${WISHES[kind]}\n\n`).join("");
  const question = { system: "Say what the user wants.", turns: [`${examples}"${english}"`], maxTokens: 20 };
  // Asked so, a model takes a doubtful message for a question, which is the error that changes no file.
  const reply = await job.ask(question, { enum: Object.values(WISHES) });
  const kind = (Object.keys(WISHES) as Task["kind"][]).find((own) => reply.includes(WISHES[own]));
  const mayBeChange = numbersIn(text).length + quotedIn(text).length > 0 || !/[?？]/.test(text);
  return kind && { kind, text, english, mayBeChange };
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
