import {
  Composer,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
} from "yaml";
import { messageOf, VictorError } from "../errors.js";
import { getOwn } from "../json.js";
import { WrittenNumber } from "../written-json.js";
import { mendedYaml } from "./pasted.js";

const MAX_CHARACTERS = 1_000_000;
const MAX_DEPTH = 50;
const MAX_ALIASES = 1000;
const MAX_EXPANDED_SIZE = 5_000_000;

/** `$${` stands for `${`, as in a shell line that a prompt shows. */
const VARIABLE = /\$\$\{|\$env\.(\w+)|\$\{(\w+)(?::-([^${}]*))?\}/g;

export const variablesIn = (text: string): string[] => text.match(VARIABLE) ?? [];

export type Path = readonly (string | number)[];
export type Env = Readonly<Record<string, string | undefined>>;

export interface Problem {
  /** The keys that lead to it. */
  path: Path;
  message: string;
  /** The fault is the last key itself, not its value. */
  inKey?: boolean;
  /** Its place inside the text at `path`. */
  within?: number;
}

export function invalidWorkflow(message: string): VictorError {
  return new VictorError("invalid_workflow", message);
}

/** A YAML file as plain values, which can say where each came from. */
export class Source {
  readonly value: unknown;
  /** Each variable that was not set, as it is written. It stays so in the value. */
  readonly unset = new Set<string>();
  readonly #lines = new LineCounter();
  readonly #document;
  readonly #text: string;
  #aliases = 0;

  constructor(
    text: string,
    private readonly file: string | undefined,
    /** With none, a variable stays as it is written. */
    env: Env | undefined,
  ) {
    if (text.length > MAX_CHARACTERS)
      throw this.#refuse(0, "The file is over 1,000,000 characters. Split it.");
    this.#text = mendedYaml(text);
    if (text.includes("\0")) throw this.#refuse(0, "The file is not UTF-8 text. Save it as UTF-8.");
    // The library's own check for repeated keys takes quadratic time.
    const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: "error" });
    const [document, second] = composer.compose(this.#tokens(), true, this.#text.length);
    this.#document = document as Document.Parsed;
    const [error] = this.#document.errors;
    if (error) throw this.#refuse(error.pos[0], this.#causeAt(error.pos[0]) ?? `${error.message}.`);
    if (second) throw this.#refuse(second.range[0], 'A second "---" document starts here.');

    visit(this.#document, {
      Scalar: (place, node) => {
        if (typeof node.value !== "number") return;
        // The key 3.10 is not 3.1, the postcode 01234 is not 1234, and an id of 19 digits would be rounded.
        const written = node.source ?? "";
        const isCode = /^0\d/.test(written) || (/\d/.test(written) && new WrittenNumber(written).isTooLong);
        if (place === "key" || isCode) node.value = written;
      },
    });
    if (env) this.#expand(env);
    this.#measure(this.#document.contents, new Map(), 0);
    try {
      this.value = this.#document.toJS({ maxAliasCount: -1 });
    } catch (error) {
      throw this.#refuse(0, `${messageOf(error)}.`);
    }
  }

  /**
   * The map at `path`, where a number such as 007 or 3.10 under one of `keys`, alone or in a list, is the
   * text that was typed.
   */
  typedAt(path: Path, keys: RegExp): Record<string, unknown> {
    const map = path.reduce((outer, key) => (outer as Record<string, unknown>)[key], this.value) as object;
    const typed = (node: unknown, value: unknown): unknown => {
      if (isSeq(node)) return node.items.map((item, at) => typed(item, (value as unknown[])[at]));
      return isScalar(node) && typeof value === "number" && node.source !== `${value}` ? node.source : value;
    };
    return Object.fromEntries(
      Object.entries(map).map(([key, value]) => [
        key,
        keys.test(key) ? typed(this.#document.getIn([...path, key], true), value) : value,
      ]),
    );
  }

  /** The problem with its line and column, which are those of the nearest key that the file has. */
  describe({ path, message, inKey, within }: Problem): string {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const [index, key] of path.entries()) {
      if (isAlias(node)) node = node.resolve(this.#document);
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(key)) : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      const showsKey = pair && (!isScalar(node) || (inKey && index === path.length - 1));
      offset = startOf(showsKey ? pair.key : node) ?? offset;
    }
    if (within !== undefined && isScalar(node)) {
      // Quotes and indents shift a text, so its lines are looked for in the file.
      const text = String(node.value).trim();
      const lines = text.slice(0, within).split("\n");
      const written = this.#text.slice(offset, node.range?.[1]);
      const last = lines.pop() as string;
      const from = lines.reduce((at, line) => written.indexOf(line, at) + line.length, 0);
      const found = written.indexOf(last || text.charAt(within), from);
      if (found >= 0) offset += found + last.length;
    }
    return this.#at(offset, message);
  }

  /** Parses piece by piece, to stop as soon as the nesting is too deep. */
  *#tokens() {
    const parser = new Parser(this.#lines.addNewLine);
    this.#lines.addNewLine(0);
    for (const lexeme of new Lexer().lex(this.#text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > 2 * MAX_DEPTH) throw this.#tooDeep(parser.offset);
    }
    yield* parser.end();
  }

  /** What pasting from a page or a chat leaves on a line, of which the library reports only the effect. */
  #causeAt(offset: number): string | undefined {
    const line = this.#text.split("\n")[this.#lines.linePos(offset).line - 1] ?? "";
    if (/^[\s-]*\w+: +[^"'\s{[].*: /.test(line)) return 'Put quotes around a text that has ": " in it.';
    if (line.startsWith("```")) return "Remove the Markdown fence (```) around the file.";
    return line.includes("\u00a0")
      ? "Replace the non-breaking space on this line with a plain one."
      : undefined;
  }

  #expand(env: Env): void {
    visit(this.#document, {
      Scalar: (key, node) => {
        if (key === "key" || typeof node.value !== "string") return;
        const expanded = node.value.replace(VARIABLE, (written, dotted, braced, fallback) => {
          if (written === "$${") return "${";
          const value = getOwn(env, dotted ?? braced);
          if (fallback !== undefined) return value || fallback;
          // A name in small letters is more likely a placeholder after a dollar sign.
          if (value === undefined && (dotted || !/[a-z]/.test(braced))) this.unset.add(written);
          return value ?? written;
        });
        const isTyped = expanded !== node.value && node.type === "PLAIN";
        node.value =
          isTyped && /^(true|false|-?(0|[1-9]\d{0,14})(\.\d*[1-9])?)$/.test(expanded)
            ? JSON.parse(expanded)
            : expanded;
      },
    });
  }

  /** How large and deep a node is with its aliases expanded, found without expanding them. */
  #measure(node: unknown, anchors: Map<string, Extent>, depth: number): Extent {
    let extent = { size: 10 + (isScalar(node) ? String(node.value).length : 0), height: 0 };
    if (!isNode(node)) return extent;
    if (node.anchor) anchors.delete(node.anchor);
    if (isAlias(node)) {
      if (++this.#aliases > MAX_ALIASES) throw this.#refuse(startOf(node), "The limit is 1,000 aliases.");
      const anchored = anchors.get(node.source);
      if (!anchored) throw this.#refuse(startOf(node), `No anchor &${node.source} ends before this alias.`);
      extent = anchored;
    }
    const keys = new Set<string>();
    for (const { key } of isMap(node) ? node.items : []) {
      if (!isScalar(key) || typeof key.value === "symbol") continue;
      if (keys.has(String(key))) throw this.#refuse(startOf(key), `The key "${key}" is given twice.`);
      keys.add(String(key));
    }
    const children = isMap(node) ? node.items.flatMap(({ key, value }) => [key, value]) : [];
    for (const child of isSeq(node) ? node.items : children) {
      const { size, height } = this.#measure(child, anchors, depth + 1);
      extent = { size: extent.size + size, height: Math.max(extent.height, height + 1) };
    }
    if (depth + extent.height > MAX_DEPTH) throw this.#tooDeep(startOf(node));
    if (extent.size > MAX_EXPANDED_SIZE) {
      throw this.#refuse(startOf(node), "With its aliases expanded, this is over 5,000,000 characters.");
    }
    if (node.anchor) anchors.set(node.anchor, extent);
    return extent;
  }

  #tooDeep(offset?: number): VictorError {
    return this.#refuse(offset, `The file is nested over ${MAX_DEPTH} deep.`);
  }

  #refuse(offset: number | undefined, message: string): VictorError {
    return invalidWorkflow(this.#at(offset ?? 0, message));
  }

  #at(offset: number, message: string): string {
    const { line, col } = offset ? this.#lines.linePos(offset) : { line: 1, col: 1 };
    return `${this.file ? `${this.file}, line` : "Line"} ${line}, column ${col}: ${message}`;
  }
}

interface Extent {
  size: number;
  height: number;
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
