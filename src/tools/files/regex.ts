import { invalidArgument, messageOf } from "../../core/errors.js";
import { type Replacement, withReplacements } from "./line-endings.js";

/** A regex takes time in proportion to its steps times the length of a text, so this bounds that product. */
const MAX_WORK = 50_000_000;

export interface Regex {
  /** Where the first match begins, or -1. `undefined` if the text is too long to search. */
  find(text: string): number | undefined;
  /** Line by line, so that line endings stay as they are. */
  replaceAll(text: string, replacement: string): string;
}

/** RE2 never backtracks. A native regex could run for years, and nothing on its thread could stop it. */
export async function compileRegex(source: string, { ignoreCase = false } = {}): Promise<Regex> {
  const { RE2JS } = await import("re2js");
  let pattern: InstanceType<typeof RE2JS>;
  try {
    pattern = RE2JS.compile(source, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch (error) {
    throw invalidArgument(`${messageOf(error)}. Use RE2 syntax, which has no lookaround or backreference.`);
  }
  const longest = MAX_WORK / pattern.programSize();
  return {
    find(text) {
      if (text.length > longest) return undefined;
      if (!pattern.test(text)) return -1;
      const match = pattern.matcher(text);
      return match.find() ? match.start() : -1;
    },
    replaceAll(text, replacement) {
      const changed: Replacement[] = [];
      for (const { 0: line, index: start } of text.matchAll(/[^\r\n]+/g)) {
        // Each match starts a new search, which may read the rest of the line again.
        if (line.length <= longest && !pattern.test(line)) continue;
        if (line.length ** 2 > longest * 100)
          throw invalidArgument("A line is too long for this regex. Nothing was changed.");
        changed.push({
          start,
          end: start + line.length,
          text: pattern.matcher(line).replaceAll(replacement),
        });
      }
      return withReplacements(text, changed);
    },
  };
}
