import { tryParseJson } from "../../../core/json.js";
import type { ToolCallPart } from "../../../core/ports/message.js";
import type { ToolSpec } from "../../../core/ports/model.js";
import { repairJson } from "../../../core/written-json.js";
import { readParameters } from "./xml-parameters.js";

/** The calls that a text begins with, and the text after them. */
export interface WrittenCalls {
  calls: ToolCallPart[];
  rest: string;
  /** Whether their JSON has keys that a call has not, as a tool's definition or other data would. */
  looksLikeData?: boolean;
  hasArguments?: boolean;
}

const OPENING_TAG = /^(?:<\|?(?:tool_calls?|python_tag)\|?>|\[TOOL_CALLS\])\s*(?:```\w*\s*)?/;
const CLOSING_TAGS = /^\s*(?:<\/function>\s*)?(?:(?:```\s*)?<\/tool_calls?>\s*)?/;
/** What may follow a JSON call: a separator, the end of its list, or Llama's end token. */
const SEPARATOR = /^\s*(?:[,;\]]|<\|eo._id\|>)?\s*/;
/** Qwen's and Llama's `<function=name>`, or Mistral's `name[ARGS]`. */
const NAME_FIRST = /^(?:<function=([\w.-]+)>\s*|([\w.-]+)(?:\[CALL_ID\]\w*)?(?:\[ARGS\]\s*|(?=\{)))/;
const FOREIGN_KEY = /"(?!(?:name|arguments|parameters|args|type|function|id)")\w+"\s*:/;
const MISPLACED_ARGUMENTS = /"(?!(?:name|type|function|id)")\w+"\s*:(?!\s*null)/;

export function toolCall(name: string, args: string, id = ""): ToolCallPart {
  return { type: "tool_call", id, name, arguments: args.trim() || "{}" };
}

/**
 * Reads calls in the Hermes, Qwen XML, Llama or Mistral format. One that is malformed or unfinished gets
 * arguments that are not JSON, so it never runs and the model is told why.
 */
export function readTaggedCalls(text: string, tools: readonly ToolSpec[]): WrittenCalls {
  const body = text.replace(OPENING_TAG, "");
  const named = NAME_FIRST.exec(body);
  const { calls, rest } = named
    ? readArguments(named[1] ?? (named[2] as string), body.slice(named[0].length), tools)
    : readJsonCalls(body);
  return { calls, rest: calls.length ? rest.replace(CLOSING_TAGS, "") : rest };
}

/** Reads `{"name", "arguments"}` objects, in a list or one after another. */
export function readJsonCalls(text: string): WrittenCalls {
  const found: WrittenCalls = { calls: [], rest: text.replace(/^\[\s*/, "") };
  while (found.rest[0] === "{") {
    const closed = leadingJson(found.rest);
    const json = closed ? repairJson(closed) : found.rest;
    found.rest = found.rest.slice((closed ?? json).length);

    const key = /"(?:arguments|parameters|args)"\s*:\s*(?=[{"])/.exec(json);
    const args = (key && leadingJson(json.slice(key.index + key[0].length))) ?? "";
    const envelope = json.replace(args, "");
    const name = /["']name["']\s*:\s*["']([^"']+)/.exec(envelope)?.[1];
    if (!name) return { calls: [], rest: found.rest };
    // Arguments in another place or of another type must not pass for none.
    const isSound = closed && (args || (tryParseJson(json) && !MISPLACED_ARGUMENTS.test(json)));
    found.calls.push(toolCall(name, isSound ? unquoted(args) : `${json} is not a call`));
    found.looksLikeData ||= FOREIGN_KEY.test(envelope);
    found.hasArguments ||= !!key;
    found.rest = found.rest.replace(SEPARATOR, "");
  }
  return found;
}

/** Arguments that were encoded twice are a JSON string that holds the JSON. */
export function unquoted(args: string): string {
  return args[0] === '"' ? String(tryParseJson(args) ?? args) : args;
}

/** The object or string that the text begins with, or `undefined` if it never closes. */
export function leadingJson(text: string): string | undefined {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === "\\") index++;
    else if (char === '"') inString = !inString;
    else if (!inString && char === "{") depth++;
    else if (!inString && char === "}") depth--;
    if (!depth && !inString) return text.slice(0, index + 1);
  }
}

function readArguments(name: string, text: string, tools: readonly ToolSpec[]): WrittenCalls {
  // Prose that only mentions the tag.
  if (/^[^<{]/.test(text)) return { calls: [], rest: text };
  const json = text[0] === "{" && leadingJson(text);
  if (json) return { calls: [toolCall(name, json)], rest: text.slice(json.length) };

  const read = readParameters(text, tools.find((tool) => tool.name === name)?.parameters);
  return { calls: [toolCall(name, read?.args ?? `<function=${name}>${text}`)], rest: read?.rest ?? "" };
}
