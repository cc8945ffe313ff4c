import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { stopwatch } from "../../core/time.js";
import { cut } from "../excerpt.js";
import { type Bench, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { type Existing, find } from "./find.js";
import { compileRegex, type Regex } from "./regex.js";
import { linesOf, readText, whySkipped } from "./text-file.js";
import { walk } from "./walk.js";

const TIME_LIMIT_MS = 10_000;
const MAX_QUERY_CHARS = 500;
const SHOWN_CHARS = 200;

type Matcher = Regex["find"];

export function searchTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "search",
    description: "Find the lines in files that contain a text.",
    input: v.object({ query: v.string(), path: v.optional(v.string()), regex: v.optional(v.boolean()) }),
    effects: ["read"],
    async execute({ query, path = ".", regex }, bench) {
      const { files, maxOutputChars, ctx } = bench;
      if (!query || query.length > MAX_QUERY_CHARS || query.includes("\n")) {
        throw invalidArgument(`The query must be one line of 1 to ${MAX_QUERY_CHARS} characters.`);
      }
      const matcher = regex ? (await compileRegex(query, { ignoreCase: true })).find : textMatcher(query);
      const notes = new Set<string>();
      const hits: string[] = [];
      let hint: string | undefined;
      let room = maxOutputChars;
      for await (const hit of hitsIn(bench, await find(files, path), matcher, notes)) {
        room -= hit.length + 1;
        if (room < 0) {
          notes.add("There are more matches.");
          hint = "Narrow the query or the path.";
          break;
        }
        hits.push(hit);
      }
      if (!hits.length)
        hits.push(regex || !/[*|\\^]/.test(query) ? "No matches." : "No matches. For a pattern, set regex.");
      return hits.join("\n") + remark(ctx, { pruned: [...notes].join(" "), hint });
    },
  });
}

/** Whatever is passed over, binary files apart, goes into `notes`, so that "no matches" never misleads. */
async function* hitsIn(
  { files, encodingNotes, ctx: { signal } }: Bench,
  start: Existing,
  matcher: Matcher,
  notes: Set<string>,
) {
  const elapsed = stopwatch();
  const isLate = () =>
    elapsed() > TIME_LIMIT_MS &&
    !!notes.add(`The search stopped after ${TIME_LIMIT_MS / 1000} s. Narrow the path.`);
  for await (const { path, kind } of start.kind === "file" ? [start] : walk(files, start.path, signal)) {
    if (isLate()) return;
    if (kind !== "file") continue;
    signal.throwIfAborted();
    if (start.kind !== "file" && (matcher(path.slice(path.lastIndexOf("/") + 1)) ?? -1) >= 0) {
      yield `${path}: [the file name matches]`;
    }
    const text = await find(files, path)
      .then((file) => readText(files, file, encodingNotes))
      .catch((error) => {
        if (start.kind === "file") throw error;
        const reason = whySkipped(error);
        if (reason) notes.add(reason);
        return "";
      });
    for (const [index, line] of linesOf(text).entries()) {
      if (isLate()) return;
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
