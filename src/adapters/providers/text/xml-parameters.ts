// Qwen's XML calls escape nothing, so a value may hold the very tags that end one.
import { typedFields } from "../../../core/agent/near-misses.js";
import type { JsonObject } from "../../../core/json.js";

const OPENING = /^<parameter=([^>]+)>(?:\r?\n)?/;
/** A whole call that a value shows opens and closes. A value ends at its tag, or else at a line that begins the next. */
const BOUNDARY =
  /(?<opens><function=)|(?<closes><\/function>)|(?<ends><\/parameter>\s*(?=<parameter=|<\/(?:function|tool_call)>|$))|(?<next>(?<=\n)<parameter=)/g;

/** The arguments that `text` begins with, as JSON. There are none if it is unfinished, or can be read in two ways. */
export function readParameters(
  text: string,
  schema?: JsonObject,
): { args: string; rest: string } | undefined {
  const fields: [string, string][] = [];
  let rest = text;
  let wasClosed = true;
  for (let opening = OPENING.exec(rest); opening; opening = OPENING.exec(rest)) {
    const [tag, key = ""] = opening;
    // After a value with no closing tag, only a field that the tool has can be told from more of that value.
    const isKnown = Object.hasOwn((schema?.properties ?? {}) as object, key);
    if (fields.some(([earlier]) => earlier === key) || !(wasClosed || isKnown)) return undefined;
    const end = endOfValue(rest, tag.length);
    if (!end) return undefined;
    fields.push([key, rest.slice(tag.length, end.at).replace(/\r?\n$/, "")]);
    [rest, wasClosed] = [rest.slice(end.at + end.length), end.length > 0];
  }
  const isComplete = rest ? /^<\/(?:function|tool_call)>/.test(rest) : fields.length > 0;
  // A closing tag that belongs to no later call shows that the value had not ended.
  const isCutShort = wasClosed
    ? /<\/parameter>|<parameter=/.exec(rest)?.[0] === "</parameter>"
    : rest.includes("</parameter>");
  return isComplete && !isCutShort ? { args: typedFields(fields, schema), rest } : undefined;
}

function endOfValue(text: string, from: number): { at: number; length: number } | undefined {
  let depth = 0;
  BOUNDARY.lastIndex = from;
  for (let found = BOUNDARY.exec(text); found; found = BOUNDARY.exec(text)) {
    const { opens, closes, ends } = found.groups ?? {};
    if (opens) depth++;
    else if (depth) depth -= closes ? 1 : 0;
    else if (!closes || text[found.index - 1] === "\n") return { at: found.index, length: ends?.length ?? 0 };
  }
}
