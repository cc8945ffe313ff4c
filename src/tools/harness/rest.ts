// Finds the part of a request that a change has left undone, as the port in "Set the host to a.org and the port to 81".
import { termsOf } from "../../embeddings/search/keywords/words.js";
import { type Job, TEXT } from "./job.js";
import { isKeyed } from "./keys.js";
import type { Line } from "./listing.js";
import {
  contentWordsOf,
  isCodeName,
  isFileName,
  isSameAmount,
  numbersIn,
  quotedIn,
  wordsIn,
} from "./names.js";
import { hasValue, isProse, nameDefinedBy } from "./structure.js";
import type { Outcome, Task } from "./task.js";

const MOST_PARTS = 4;
const PARTS = "separate instructions";

/** What a request spells out that its change should have. A symptom or a new file's description has values that no line will. */
function detailsIn(text: string, kind: Task["kind"]): string[] {
  const words = wordsIn(text);
  const paths = words.filter(isFileName);
  if (kind === "create") return paths;
  const names = kind === "rename" ? words.filter(isCodeName) : quotedIn(text);
  return [...paths, ...names, ...numbersIn(text)];
}

const has = (text: string, detail: string) =>
  /^[\d.]+$/.test(detail)
    ? numbersIn(text).some((number) => isSameAmount(number, detail))
    : text.toLowerCase().includes(detail.toLowerCase());

/** The words by which a request names settings, such as "log" and "level" for `logLevel = 1`. */
function settingsIn(request: string, lines: readonly Line[]): string[] {
  const words = termsOf(request);
  return lines.flatMap(({ path, text }) => {
    const isSetting = !isProse(path) && (hasValue(text) || (isKeyed(path) && /[:=]\s*\w/.test(text)));
    const name = isSetting ? nameDefinedBy(text) : undefined;
    const parts = termsOf(name ?? "").filter(
      (part, _, all) => all.length === 1 || part !== name?.toLowerCase(),
    );
    return parts.filter((part) => words.includes(part)).length * 2 >= parts.length
      ? parts.filter((part) => part.length > 2 && words.includes(part))
      : [];
  });
}

/** The instructions that are left, in the model's words. */
export async function restOf(job: Job, task: Task, { touched, shown = [] }: Outcome): Promise<string[]> {
  if (!touched || task.kind === "bug") return [];
  const left = [...detailsIn(task.text, task.kind), ...settingsIn(task.english, shown)].filter(
    (detail) => !has(touched, detail),
  );
  if (!left.length) return [];
  const system = "Split the message into its separate instructions. Each must be clear by itself.";
  const reply = await job.fill(
    { system, turns: [task.english], maxTokens: 40 + task.english.length },
    { [PARTS]: { type: "array", items: TEXT, minItems: 1, maxItems: MOST_PARTS } },
  );
  const parts = [reply[PARTS] ?? []].flat().map(String);
  const isNew = (part: string) =>
    left.some((detail) => has(part, detail)) &&
    detailsIn(part, "edit").every((detail) => has(task.text, detail)) &&
    // A step of the model's own, such as "Open the file", is no part of the request.
    contentWordsOf(part).every((word) => has(task.english, word)) &&
    // A part that has a value of the change is the one that was done.
    !numbersIn(part).some((number) => has(touched, number));
  return parts.length > 1 && !parts.every(isNew) ? parts.filter(isNew) : [];
}
