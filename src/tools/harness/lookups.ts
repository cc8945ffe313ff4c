// The tools with which the harness reads. As tools, they are bound by path rules and by policies on results.
import * as v from "valibot";
import { portsOf } from "../../core/agent/ports.js";
import { withoutSecrets } from "../../core/agent/secret-files.js";
import { type Tool, tool } from "../../core/agent/tool.js";
import type { RunContext } from "../../core/journal/context.js";
import { find } from "../files/find.js";
import { linesOf, readText } from "../files/text-file.js";
import type { WorkspaceOptions } from "../options.js";
import { sourcesIn } from "./corpus.js";
import { pageOf } from "./excerpts.js";
import { type Line, listed, PARTLY_SEARCHED } from "./listing.js";
import { wholeWord } from "./names.js";
import { PURPOSES, rank } from "./rank.js";

const MAX_SHOWN_LINES = 20;

function listOf(lines: readonly Line[], isCut = false): string {
  return (lines.map(listed).join("\n") || "No lines were found.") + (isCut ? `\n${PARTLY_SEARCHED}` : "");
}

export function lookupTools({ files, secretFiles }: WorkspaceOptions): Tool[] {
  const reading = { effects: ["read"], ports: { files } } as const;
  const filesFor = (ctx: RunContext) => withoutSecrets(portsOf(ctx, { files }), secretFiles).files;
  const findLines = tool({
    ...reading,
    name: "find_lines",
    description: "Find the lines that best fit a request.",
    input: v.object({ request: v.string(), purpose: v.picklist(PURPOSES), page: v.optional(v.number()) }),
    async execute({ request, purpose, page = 1 }, ctx) {
      const { sources, isCut } = await sourcesIn(filesFor(ctx), ctx.signal);
      const places = pageOf(rank(sources, request, purpose), purpose, page);
      return listOf(
        places.map(({ file: { path, lines }, at }) => ({ path, number: at + 1, text: lines[at] as string })),
        isCut,
      );
    },
  });
  const showLines = tool({
    ...reading,
    name: "show_lines",
    description: `Show up to ${MAX_SHOWN_LINES} lines of a file, with their numbers.`,
    input: v.object({ path: v.string(), first: v.number(), last: v.number() }),
    async execute({ path, first, last }, ctx) {
      const file = await find(filesFor(ctx), path);
      const lines = linesOf(await readText(filesFor(ctx), file)).map((text, at) => ({
        path: file.path,
        number: at + 1,
        text,
      }));
      return listOf(lines.slice(Math.max(first - 1, 0), last).slice(0, MAX_SHOWN_LINES));
    },
  });
  const findName = tool({
    ...reading,
    name: "find_name",
    description: "Find the first line with a name in each file.",
    input: v.object({ name: v.pipe(v.string(), v.nonEmpty()) }),
    async execute({ name }, ctx) {
      const [pattern, { sources, isCut }] = [wholeWord(name), await sourcesIn(filesFor(ctx), ctx.signal)];
      const lines = sources.flatMap(({ path, lines }) => {
        const at = lines.findIndex((text) => text.search(pattern) >= 0);
        return at < 0 ? [] : { path, number: at + 1, text: name };
      });
      return listOf(lines, isCut);
    },
  });
  return [findLines, showLines, findName];
}
