// Arguments that are written one by one. Most such forms escape nothing, so a value may hold the very tags that end one.
import escapeRegExp from "escape-string-regexp";
import { typedFields } from "../../../core/agent/near-misses.js";
import { type JsonObject, tryParseJson } from "../../../core/json.js";
import { repairJson } from "../../../core/written-json.js";
import { type CallSyntax, type FieldSyntax, KEY } from "./markup.js";
import { atomsOf, atStart, GAP, hasTag, NAME, segmentsOf, whole } from "./patterns.js";

interface Value {
  /** As JSON, if the markup says what type it has. Otherwise the schema decides what `text` is. */
  json?: string;
  text: string;
  rest: string;
  /** Whether its end was marked. */
  isClosed: boolean;
}

const KEY_TEXT = String.raw`[^\n<>(){},=]{1,200}?`;
const LITERAL_TOKEN = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|["'()[\]{},]|$`;

export class FieldReader {
  readonly #fields: FieldSyntax;
  readonly #opening: RegExp;
  readonly #closing: RegExp;
  /** The sources of what follows a field, and of what opens and closes a whole call. */
  readonly #sources: { follows: string; opens: string; closes: string };

  constructor({ opens: [open], afterName, next, close }: CallSyntax, fields: FieldSyntax) {
    const { start, afterKey, afterKeyOfJson = afterKey, between = "" } = fields;
    const lead = `(?:${whole(between)})?${GAP}${whole(start)}`;
    const padding = afterKey.endsWith("\n") ? String.raw`(?:\r?\n)?` : "";
    const [closes = "$", ...later] = closingsOf(close, fields.end);
    const nextCall = next ? [whole(next) + GAP + NAME + whole(afterName)] : [];
    const closing = [closes, ...later, ...nextCall].join("|");
    const field = start ? lead : whole(between) + KEY_TEXT + whole(afterKey);
    this.#fields = fields;
    this.#opening = atStart(
      `${lead}(${KEY_TEXT})(?:(${whole(afterKey)})|${whole(afterKeyOfJson)})${padding}`,
    );
    this.#closing = atStart(closing);
    this.#sources = {
      follows: `${field}|${closing}|$`,
      opens: whole(segmentsOf(open).at(-1) ?? open),
      closes,
    };
  }

  /** Whether values are written as in Python, within brackets. */
  get takesLiterals(): boolean {
    return !this.#fields.end;
  }

  hasFields = (text: string) => !this.isClosing(text) && this.#opening.test(text);
  isClosing = (text: string) => this.#closing.test(text);

  /** The arguments that `text` begins with, as JSON. There are none if it is unfinished, or can be read in two ways. */
  read(text: string, schema?: JsonObject): { args: string; rest: string } | undefined {
    const written = new Map<string, string>();
    let [rest, isClosed] = [text, true];
    while (this.hasFields(rest)) {
      const [opening, spacedKey = "", saysText] = this.#opening.exec(rest) as RegExpExecArray;
      const key = spacedKey.trim().replace(/^(["'])(.*)\1$/, "$2");
      // After a value with no closing tag, only a field that the tool has can be told from more of that value.
      const isKnown = Object.hasOwn((schema?.properties ?? {}) as object, key);
      if (written.has(key) || !(isClosed || isKnown)) return undefined;
      const value = this.#valueAt(rest.slice(opening.length), key, saysText !== undefined);
      if (!value) return undefined;
      const { json, text } = value;
      written.set(
        key,
        json ? `${JSON.stringify(key)}:${json}` : typedFields([[key, text]], schema).slice(1, -1),
      );
      ({ rest, isClosed } = value);
    }
    const isComplete = rest.trim() ? this.isClosing(rest) : written.size > 0 && !!this.#fields.end;
    if (!isComplete || (written.size && this.#isCutShort(rest, isClosed))) return undefined;
    return { args: `{${[...written.values()].filter(Boolean).join(",")}}`, rest };
  }

  /** A field's end that belongs to no later call shows that the last value had not ended. */
  #isCutShort(rest: string, wasClosed: boolean): boolean {
    const [start, end] = [this.#fields.start.trim(), this.#fields.end.trim()];
    const startAt = wasClosed ? rest.indexOf(start) : -1;
    return !!end && rest.slice(0, startAt < 0 ? undefined : startAt).includes(end);
  }

  #valueAt(text: string, key: string, saysText: boolean): Value | undefined {
    const { quotes, afterKeyOfJson } = this.#fields;
    const end = whole(this.#fields.end).replaceAll(KEY, () => escapeRegExp(key));
    const ends = `${end}${GAP}(?=${this.#sources.follows})`;
    if (quotes && text.startsWith(quotes[0])) {
      const body = text.slice(quotes[0].length);
      const found = new RegExp(escapeRegExp(quotes[1]) + ends).exec(body);
      return found ? { ...cutAt(body, found), json: JSON.stringify(body.slice(0, found.index)) } : undefined;
    }
    if (!end) return literalAt(text, quotes);
    const value = this.#unquotedAt(text, ends);
    // Where a field's end repeats its key, lists and objects are written as fields too. They are not read.
    const [beforeKey = "", afterKey] = this.#fields.end.split(KEY);
    if (afterKey !== undefined && value?.text.includes(beforeKey)) return undefined;
    if (!value || !afterKeyOfJson) return value;
    const json = saysText ? JSON.stringify(value.text) : repairJson(value.text.trim());
    return tryParseJson(json) === undefined ? value : { ...value, json };
  }

  /** A whole call that a value shows opens and closes. A value ends at its tag, or else at a line that begins the next. */
  #unquotedAt(text: string, ends: string): Value | undefined {
    const { start, end } = this.#fields;
    const { opens, closes } = this.#sources;
    // A line that begins with a lone "<" is no sign of a field.
    const next = atomsOf(start).length > 1 || hasTag(start) ? `|(?<=\\n)${whole(start)}` : "";
    let depth = 0;
    for (const found of text.matchAll(new RegExp(`(${ends})|(${opens})|(${closes})${next}`, "g"))) {
      const [, ending, opening, closing] = found;
      if (opening) depth++;
      else if (depth) depth -= closing ? 1 : 0;
      else if (!closing || text[found.index - 1] === "\n") {
        const value = ending ? cutAt(text, found) : { ...cutAt(text, found, 0), isClosed: false };
        const isPadded = end.startsWith("\n") || !ending;
        return isPadded ? { ...value, text: value.text.replace(/\r?\n$/, "") } : value;
      }
    }
  }
}

/** What shows that a call has ended: its first tag that no field's end begins with, or a later tag that closes. */
function closingsOf(close: string, fieldEnd: string): string[] {
  const segments = segmentsOf(close);
  const length = segments[0] && fieldEnd.trim().startsWith(segments[0]) ? 2 : 1;
  const later = segments.slice(length).filter((segment) => segment.startsWith("</"));
  return [segments.slice(0, length).join(""), ...later].flatMap((piece) => whole(piece) || []);
}

function cutAt(text: string, found: RegExpExecArray, length = found[0].length): Value {
  return { text: text.slice(0, found.index), rest: text.slice(found.index + length), isClosed: true };
}

/** A value as Python or JavaScript writes it, in which a text may also stand in the markup's own quotes. */
function literalAt(text: string, quotes: FieldSyntax["quotes"]): Value | undefined {
  const [open, close] = quotes && quotes[0].length > 1 ? quotes.map((quote) => escapeRegExp(quote)) : [];
  const tokens = new RegExp(`${open ? `${open}(?<raw>.*?)${close}|` : ""}${LITERAL_TOKEN}`, "gs");
  let [written, from, depth] = ["", 0, 0];
  for (const { 0: token, index, groups } of text.matchAll(tokens)) {
    written += text.slice(from, index);
    from = index + token.length;
    if (/^["']?$/.test(token)) return undefined;
    if (!depth && /^[,)\]}]$/.test(token)) {
      const json = repairJson(written.trim());
      return tryParseJson(json) === undefined
        ? undefined
        : { json, text: json, rest: text.slice(index), isClosed: true };
    }
    written += groups?.raw === undefined ? token : JSON.stringify(groups.raw);
    if (/^[([{]$/.test(token)) depth++;
    else if (/^[)\]}]$/.test(token)) depth--;
  }
}
