import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { messageOf } from "../../core/errors.js";
import { find } from "../files/find.js";
import { textFilesIn } from "../files/sources.js";
import { linesOf } from "../files/text-file.js";
import { type Bench, fitted, maybeText, whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";

/** How far from the claimed line a quotation may begin. */
const LINE_SLACK = 2;

const CLAIM = v.object({
  path: v.string(),
  quote: maybeText(),
  line: v.optional(whole()),
  absent: v.optional(v.boolean()),
});

export function verifyTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "verify_claims",
    description:
      "Check that each path exists and has the quote, near line if given. With absent, that it does not.",
    input: v.object({ claims: v.array(CLAIM) }),
    effects: ["read"],
    async execute({ claims }, bench) {
      const lines: string[] = [];
      for (const [index, claim] of claims.entries()) {
        const { holds, evidence } = await check(claim, bench);
        lines.push(`${index + 1}. ${holds ? "True" : "False"}: ${evidence}`);
      }
      return fitted(lines.join("\n"), bench, "Check fewer at a time.");
    },
  });
}

async function check({ path, quote, line, absent = false }: v.InferOutput<typeof CLAIM>, bench: Bench) {
  try {
    await find(bench.files, path);
  } catch (error) {
    // That a text is absent from a file which is not there proves nothing.
    const isMissing = (error as { code?: string }).code === "file_not_found";
    return { holds: isMissing && absent && !quote, evidence: messageOf(error) };
  }
  if (!quote?.trim()) return { holds: !absent, evidence: `${path} exists.` };

  const places: { path: string; line: number }[] = [];
  for await (const file of textFilesIn(bench, path))
    for (const at of linesWith(quote, file.text)) places.push({ path: file.path, line: at });
  const near = places.find((place) => line === undefined || Math.abs(place.line - line) <= LINE_SLACK);
  const best = near ?? places[0];
  return {
    holds: !!near !== absent,
    evidence: best ? `it is at ${best.path}:${best.line}.` : `it is not in ${path}.`,
  };
}

/** The lines on which a quotation begins, however either is spaced. */
function* linesWith(quote: string, text: string): Generator<number> {
  const squeeze = (spaced: string) => spaced.replace(/\s+/g, "");
  const lines = linesOf(text).map(squeeze);
  const [whole, wanted] = [lines.join(""), squeeze(quote)];
  let [line, end] = [0, 0];
  for (let at = whole.indexOf(wanted); at >= 0; at = whole.indexOf(wanted, end)) {
    while (end <= at) end += lines[line++]?.length ?? 1;
    yield line;
  }
}
