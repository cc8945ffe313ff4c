import * as v from "valibot";
import { type Tool, tool } from "../core/agent/tool.js";
import { invalidArgument, messageOf } from "../core/errors.js";
import type { Files } from "../core/ports/files.js";
import { cut } from "./excerpt.js";
import { type Existing, find } from "./find.js";
import type { Settings } from "./options.js";
import { linesOf, MAX_FILE_MB, readText } from "./text-file.js";
import { walk } from "./walk.js";

const TIME_LIMIT_MS = 10_000;
const MAX_QUERY_CHARS = 500;
/** A regex takes time in proportion to its steps times the length of a line, so this bounds that product. */
const MAX_REGEX_WORK = 50_000_000;
const SHOWN_CHARS = 200;

/** Where the first match in a line begins, or -1. `undefined` if the line is too long to search. */
type Matcher = (line: string) => number | undefined;

export function searchTool(files: Files, { maxOutputChars }: Settings): Tool {
  return tool({
    name: "search",
    description: "Find the lines in files that contain a text.",
    input: v.object({ query: v.string(), path: v.optional(v.string()), regex: v.optional(v.boolean()) }),
    effects: ["read"],
    async execute({ query, path = ".", regex }, { signal }) {
      if (!query || query.length > MAX_QUERY_CHARS || query.includes("\n")) {
        throw invalidArgument(`The query must be one line of 1 to ${MAX_QUERY_CHARS} characters.`);
      }
      const matcher = regex ? await regexMatcher(query) : textMatcher(query);
      const notes = new Set<string>();
      const hits: string[] = [];
      let room = maxOutputChars;
      for await (const hit of hitsIn(files, await find(files, path), matcher, notes, signal)) {
        room -= hit.length + 1;
        if (room < 0) {
          notes.add("There are more matches. Narrow the query or the path.");
          break;
        }
        hits.push(hit);
      }
      if (!hits.length)
        hits.push(regex || !/[*|\\^]/.test(query) ? "No matches." : "No matches. For a pattern, set regex.");
      return [...hits, ...Array.from(notes, (note) => `[${note}]`)].join("\n");
    },
  });
}

/** Whatever is passed over, binary files apart, goes into `notes`, so that "no matches" never misleads. */
async function* hitsIn(
  files: Files,
  start: Existing,
  matcher: Matcher,
  notes: Set<string>,
  signal: AbortSignal,
) {
  const deadline = Date.now() + TIME_LIMIT_MS;
  for await (const { path, kind } of start.kind === "file" ? [start] : walk(files, start.path, signal)) {
    if (kind !== "file") continue;
    signal.throwIfAborted();
    if (start.kind !== "file" && (matcher(path.slice(path.lastIndexOf("/") + 1)) ?? -1) >= 0) {
      yield `${path}: [the file name matches]`;
    }
    const text = await find(files, path)
      .then((file) => readText(files, file))
      .catch((error) => {
        if (start.kind === "file") throw error;
        if (error.code !== "not_text")
          notes.add(`Files that are unreadable or over ${MAX_FILE_MB} MB were skipped.`);
        return "";
      });
    for (const [index, line] of linesOf(text).entries()) {
      if (Date.now() > deadline) {
        notes.add(`The search stopped after ${TIME_LIMIT_MS / 1000} s. Narrow the path.`);
        return;
      }
      const column = matcher(line);
      if (column === undefined) notes.add("Lines too long for this regex were skipped.");
      else if (column >= 0) yield `${path}:${index + 1}: ${around(line, column)}`;
    }
  }
}

function around(line: string, column: number): string {
  const from = line.length > SHOWN_CHARS ? Math.max(column - SHOWN_CHARS / 4, 0) : 0;
  const to = from + SHOWN_CHARS;
  return `${from ? "…" : ""}${cut(line, from, to).trim()}${to < line.length ? "…" : ""}`;
}

function textMatcher(query: string): Matcher {
  const wanted = query.toLowerCase();
  return (line) => line.toLowerCase().indexOf(wanted);
}

/** RE2 never backtracks. A native regex could run for years, and nothing on its thread could stop it. */
async function regexMatcher(query: string): Promise<Matcher> {
  const { RE2JS } = await import("re2js");
  try {
    const pattern = RE2JS.compile(query, RE2JS.CASE_INSENSITIVE);
    const longestLine = MAX_REGEX_WORK / pattern.programSize();
    return (line) => {
      if (line.length > longestLine) return undefined;
      if (!pattern.test(line)) return -1;
      const match = pattern.matcher(line);
      return match.find() ? match.start() : -1;
    };
  } catch (error) {
    throw invalidArgument(`${messageOf(error)}. Use RE2 syntax, which has no lookaround or backreference.`);
  }
}
