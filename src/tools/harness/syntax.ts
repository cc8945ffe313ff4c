import { messageOf } from "../../core/errors.js";
import { grammarOf } from "../code/tree-sitter.js";
import { isComment, isProse } from "./structure.js";
import type { Work } from "./task.js";

/** What is wrong with a file's text, if anything. */
async function faultIn({ parse }: Work, path: string, text: string): Promise<string | undefined> {
  const grammar = grammarOf(path);
  if (grammar && parse)
    return (await parse(grammar, text, (root) => root.hasError)) ? "It has a syntax error." : undefined;
  try {
    if (path.endsWith(".json")) JSON.parse(text);
    if (/\.ya?ml$/.test(path))
      return (await import("yaml")).parseAllDocuments(text).flatMap(({ errors }) => errors)[0]?.message;
  } catch (error) {
    return messageOf(error);
  }
  return undefined;
}

/** How many more of each bracket open than close, outside comments and strings. */
function bracketsIn(text: string): string {
  const code = text
    .split("\n")
    .filter((line) => !isComment(line))
    .join("\n")
    .replace(/\\.|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g, "");
  const count = (mark: string) => code.split(mark).length;
  return ["()", "[]", "{}"].map(([open = "", close = ""]) => count(open) - count(close)).join();
}

/** What a change would break. A file that did not parse before is not held against it. */
export async function syntaxProblem(
  work: Work,
  path: string,
  before: string,
  after: string,
): Promise<string | undefined> {
  const fault = await faultIn(work, path, after);
  if (fault && !(before && (await faultIn(work, path, before))))
    return `The file would no longer parse. ${fault}`;
  // Without a parser, this catches the commonest slip.
  const isUnparsed = !!grammarOf(path) && !work.parse && !isProse(path);
  return isUnparsed && bracketsIn(before) !== bracketsIn(after)
    ? "Its brackets would no longer match."
    : undefined;
}
