import { tryParseJson } from "../../../core/json.js";
import type { ToolCallPart } from "../../../core/ports/message.js";
import { repairJson } from "../../../core/written-json.js";

/** The calls that a text begins with, and the text after them. */
export interface WrittenCalls {
  calls: ToolCallPart[];
  rest: string;
  /** Whether their JSON has keys that a call has not, as a tool's definition or other data would. */
  looksLikeData?: boolean;
  hasArguments?: boolean;
}

/** The keys under which a JSON call has its tool's name and its arguments. */
export interface CallKeys {
  name: string;
  args: string;
}

const USUAL_KEYS: CallKeys = { name: "name", args: "arguments" };
/** What may follow a JSON call: a separator, the end of its list, or Llama's end token. */
const SEPARATOR = /^\s*(?:[,;\]]|<\|eo._id\|>)?\s*/;

export function toolCall(name: string, args: string, id = ""): ToolCallPart {
  return { type: "tool_call", id, name, arguments: args.trim() || "{}" };
}

/** Reads `{"name", "arguments"}` objects, in a list or one after another. */
export function readJsonCalls(text: string, keys = USUAL_KEYS): WrittenCalls {
  const names = `${keys.name}|name`;
  const argumentsKey = new RegExp(String.raw`"(?:${keys.args}|arguments|parameters|args)"\s*:\s*(?=[{"])`);
  const nameKey = new RegExp(String.raw`["'](?:${names})["']\s*:\s*["']([^"']+)`);
  const otherKey = (known: string) => String.raw`"(?!(?:${known}|type|function|(?:tool_call_)?id)")\w+"\s*:`;
  const foreignKey = new RegExp(otherKey(`${names}|${keys.args}|arguments|parameters|args`));
  const misplacedArguments = new RegExp(String.raw`${otherKey(names)}(?!\s*null)`);
  const found: WrittenCalls = { calls: [], rest: text.replace(/^\[\s*/, "") };
  while (found.rest[0] === "{") {
    const closed = leadingJson(found.rest);
    const json = closed ? repairJson(closed) : found.rest;
    found.rest = found.rest.slice((closed ?? json).length);

    const key = argumentsKey.exec(json);
    const args = (key && leadingJson(json.slice(key.index + key[0].length))) ?? "";
    const envelope = json.replace(args, "");
    const name = nameKey.exec(envelope)?.[1];
    if (!name) return { calls: [], rest: found.rest };
    // Arguments in another place or of another type must not pass for none.
    const isSound = closed && (args || (tryParseJson(json) && !misplacedArguments.test(json)));
    found.calls.push(toolCall(name, isSound ? unquoted(args) : `${json} is not a call`));
    found.looksLikeData ||= foreignKey.test(envelope);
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
