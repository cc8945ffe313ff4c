import type { Files } from "../../core/ports/files.js";
import type { Parse } from "../code/tree-sitter.js";
import type { Job } from "./job.js";
import type { Line } from "./listing.js";

/** One thing that the user wants. */
export interface Task {
  kind: "question" | "edit" | "add" | "bug" | "create" | "rename" | "other";
  /** In the user's own words. */
  text: string;
  /** As the model translated it, if it is in another language. */
  english: string;
  /** The old name and the new one of a rename, if the project has only the first. */
  names?: readonly [string, string];
  /** Set if a whole sentence asks what, where or how. */
  isOpenQuestion?: boolean;
  /** Set if the model reported it as an instruction, as in "The user asks to rename". */
  isInstruction?: boolean;
  /** Set if it spells out a value or has no question mark, so that an answer has to say that nothing was changed. */
  mayBeChange?: boolean;
  /** Set if something is to get another value, and not to be added, removed or mended. */
  setsValue?: boolean;
  /** The start of the user's message before this one. */
  earlier?: string;
}

/** What the stages work with. */
export interface Work {
  job: Job;
  /** Only code reads these. Whatever a model is shown comes through a tool. */
  files: Files;
  parse?: Parse;
}

/** How a task ended. Code writes the text, from the results of the calls. */
export interface Outcome {
  text: string;
  isDone: boolean;
  /** The paths and the text of what was changed. */
  touched?: string;
  /** The lines among which the place was chosen. */
  shown?: readonly Line[];
}

export const unchanged = (why: string): Outcome => ({ text: `No file was changed. ${why}`, isDone: false });

/** A message of up to this many words may lean on the one before it, as "Make it 20" does. */
const FEW_WORDS = 6;

/** The request as a model is shown it, and as the files are searched for it. */
export function wordingOf({ text, english, earlier }: Task): string {
  const own = english === text ? text : `${english}\n(${text})`;
  return earlier && english.split(/\s+/).length <= FEW_WORDS
    ? `${own}\n(The message before it: ${earlier})`
    : own;
}
