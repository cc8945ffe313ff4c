// Finds the part of a request that a change has left undone, as the port in "Set the host to a.org and the port to 81".
import { type Job, TEXT } from "./job.js";
import { isCodeName, isFileName, isSameAmount, numbersIn, quotedIn, wordsIn } from "./names.js";
import type { Task } from "./task.js";

const MOST_PARTS = 4;
const PARTS = "separate instructions";

/** What a request spells out that its change should have. A symptom or a new file's description has values that no line will. */
function detailsIn(text: string, kind: Task["kind"]): string[] {
  const words = wordsIn(text);
  const paths = words.filter(isFileName);
  if (kind === "bug" || kind === "create") return kind === "bug" ? [] : paths;
  const names = kind === "rename" ? words.filter(isCodeName) : quotedIn(text);
  return [...paths, ...names, ...numbersIn(text)];
}

const has = (text: string, detail: string) =>
  /^[\d.]+$/.test(detail)
    ? numbersIn(text).some((number) => isSameAmount(number, detail))
    : text.toLowerCase().includes(detail.toLowerCase());

/** The instructions that are left, in the model's words. `touched` has the paths and the lines of the change. */
export async function restOf(job: Job, task: Task, touched: string): Promise<string[]> {
  const left = detailsIn(task.text, task.kind).filter((detail) => !has(touched, detail));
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
    // A part that has a value of the change is the one that was done.
    !numbersIn(part).some((number) => has(touched, number));
  return parts.length > 1 && !parts.every(isNew) ? parts.filter(isNew) : [];
}
