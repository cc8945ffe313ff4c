import { distance } from "fastest-levenshtein";
import { VictorError } from "../../core/errors.js";
import type { FileInfo, Files } from "../../core/ports/files.js";
import { shorten } from "../excerpt.js";
import { labelOf, walk } from "./walk.js";

const MAX_CANDIDATES = 5000;
const SUGGESTIONS = 3;

export interface Existing extends FileInfo {
  /** Resolved. */
  path: string;
}

/** What is at a path. If nothing is, the error names the nearest paths, since small models invent theirs. */
export async function find(files: Files, path: string): Promise<Existing> {
  let problem: VictorError;
  try {
    const resolved = await files.resolve(path);
    const info = await files.stat(resolved);
    if (info) return { ...info, path: resolved };
    problem = new VictorError("file_not_found", `"${shorten(path, 200)}" does not exist.`);
  } catch (error) {
    if (!(error instanceof VictorError && error.code === "outside_workspace")) throw error;
    problem = error;
  }
  const nearest = await nearestPaths(files, path);
  const hint = nearest.length ? `Nearest paths: ${nearest.join(", ")}` : "The workspace is empty.";
  throw new VictorError(problem.code, `${problem.message} ${hint}`);
}

async function nearestPaths(files: Files, path: string): Promise<string[]> {
  const wanted = spellingsOf(path.slice(-200));
  const candidates: { label: string; score: number }[] = [];
  for await (const found of walk(files, ".")) {
    const { whole, name, stem } = spellingsOf(found.path);
    // The right name in the wrong folder is nearer than a wrong name in the right one.
    const score =
      unlikeness(name, wanted.name) + unlikeness(stem, wanted.stem) + unlikeness(whole, wanted.whole) / 2;
    if (candidates.push({ label: labelOf(found), score }) === MAX_CANDIDATES) break;
  }
  return candidates
    .sort((a, b) => a.score - b.score)
    .slice(0, SUGGESTIONS)
    .map(({ label }) => label);
}

function spellingsOf(path: string) {
  const whole = path.toLowerCase();
  const name = whole.split(/[/\\]/).findLast(Boolean) ?? "";
  return { whole, name, stem: name.replace(/(?<=.)\.[^.]*$/, "") };
}

/** From 0 for equal texts to 1 for texts with nothing in common. */
export function unlikeness(a: string, b: string): number {
  return distance(a, b) / Math.max(a.length, b.length, 1);
}
