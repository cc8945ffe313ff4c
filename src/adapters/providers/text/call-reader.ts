import type { ToolSpec } from "../../../core/ports/model.js";
import type { CallSyntax } from "./markup.js";
import { after, atStart, GAP, hasTag, NAME, some, triggerOf, whole } from "./patterns.js";
import { type CallKeys, leadingJson, readJsonCalls, toolCall, type WrittenCalls } from "./written-calls.js";
import { FieldReader } from "./written-fields.js";

/** The start of a JSON object that holds a call, up to the name. */
const OBJECT_START = /(?:\[\s*)?\{[^{}]*"(\w+)":\s*"$/;
const OBJECT_END = /^[^}]*\}\s*\]?/;
const FENCE = "(?:```\\w*)?";

/** Reads calls in one syntax. One that is malformed or unfinished gets arguments that are not JSON, so it never runs. */
export class CallReader {
  /** What its calls begin with. One that is empty means that they begin with the tool's name. */
  readonly triggers: readonly string[];
  /** Whether only a call would begin so. Otherwise it takes the name of an offered tool. */
  readonly #isTagged: boolean;
  /** Set if a call is one JSON object, which is then read with its keys in any order. */
  readonly #keys: CallKeys | undefined;
  readonly #fields: FieldReader | undefined;
  readonly #open: RegExp;
  readonly #name: RegExp;
  readonly #next: RegExp | undefined;
  readonly #close: RegExp;

  constructor(syntax: CallSyntax) {
    const name = syntax.fields ? undefined : OBJECT_START.exec(syntax.opens[0])?.[1];
    const args = /"(\w+)":\s*$/.exec(syntax.afterName)?.[1];
    const keys = name && args ? { name, args } : undefined;
    const before = (piece: string) => (keys ? piece.replace(OBJECT_START, "") : piece);
    const behind = (piece: string) => (keys ? piece.replace(OBJECT_END, "") : piece);
    const opens = syntax.opens.map(before);
    const fence = keys ? GAP + FENCE : "";

    this.triggers = opens.map((open) => triggerOf(open) || (keys ? "{" : ""));
    this.#isTagged = opens.every((open) => hasTag(open) || /^\s*</.test(open));
    this.#keys = keys;
    this.#fields = syntax.fields && new FieldReader(syntax, syntax.fields);
    this.#open = atStart(`(?:${opens.map(whole).join("|")})${fence}${GAP}`);
    this.#name = new RegExp(`^(${NAME})${GAP}(${whole(syntax.afterName)})${GAP}`);
    this.#next =
      syntax.next === undefined ? undefined : atStart(whole(before(behind(syntax.next))) + fence + GAP);
    this.#close = atStart(`${keys ? "(?:```(?=\\s*</))?" : ""}${some(behind(syntax.close))}\\s*`);
  }

  /** The calls that `text` begins with. If there are none, `rest` is what has not been scanned. */
  read(text: string, tools: readonly ToolSpec[]): WrittenCalls {
    const found: WrittenCalls = { calls: [], rest: text };
    for (let body = after(this.#open, text); body !== undefined; body = after(this.#next, found.rest)) {
      const read = this.#keys ? readJsonCalls(body, this.#keys) : this.#readNamed(body, tools);
      if (!read.calls.length && found.calls.length) break;
      if (!read.calls.length) return read.rest.length < body.length ? read : found;
      const isOffered = read.calls.every(({ name }) => tools.some((tool) => tool.name === name));
      if (!this.#isTagged && (!isOffered || read.looksLikeData)) return { calls: [], rest: text };
      for (const call of read.calls) found.calls.push(call);
      found.rest = read.rest;
    }
    return found.calls.length ? { ...found, rest: found.rest.replace(this.#close, "") } : found;
  }

  #readNamed(text: string, tools: readonly ToolSpec[]): WrittenCalls {
    const [head = "", name = "", afterName] = this.#name.exec(text) ?? [];
    const [body, tool] = [text.slice(head.length), tools.find((offered) => offered.name === name)];
    const hasArguments = this.#fields ? this.#fields.hasFields(body) : body.startsWith("{");
    const isEmpty = this.#fields?.isClosing(body) && (afterName || tool);
    // Prose may name a tag and a tool, but does not go on to open the brackets of a call.
    const isMalformed = afterName && (!body || (tool && this.#isTagged && this.#fields?.takesLiterals));
    // Otherwise it is prose that mentions the tag.
    if (!name || !(hasArguments || isEmpty || isMalformed)) return { calls: [], rest: text };

    const read = this.#fields ? this.#fields.read(body, tool?.parameters) : objectAt(body);
    return { calls: [toolCall(name, read?.args ?? `${body} is not a call`)], rest: read?.rest ?? "" };
  }
}

function objectAt(text: string): { args: string; rest: string } | undefined {
  const args = leadingJson(text);
  return args ? { args, rest: text.slice(args.length) } : undefined;
}
