import { getOwn } from "../../json.js";
import { WrittenNumber } from "../../written-json.js";
import type { Environment } from "./environment.js";
import { COMPARISONS, CONDITION_COMPARISONS, holds, partOf, truthIn } from "./readings.js";
import { SyntaxFault, type Tokens } from "./tokens.js";
import { asText, distinct, isTruthy, numberOf, type Operator, PRODUCTS, SUMS, slice } from "./values.js";

const MAX_NESTING = 40;
const CONSTANTS: Record<string, unknown> = { true: true, false: false, none: null, null: null };
const KEYWORDS = new Set(["and", "or", "not", "in", "is", "if", "else", "for"]);
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\", '"': '"', "'": "'" };

export type Evaluate = (env: Environment) => unknown;
type Suffix = (value: unknown, env: Environment) => unknown;

/** Reads Python-like expressions into closures, by recursive descent from the loosest operator. */
export class ExpressionParser {
  /** The functions that were named. */
  readonly calls = new Set<string>();
  #depth = 0;
  /** In `status == done`, a word that is no key of the state stands for itself. */
  #wordsAreText = false;

  /** In a condition, text is true or false by what it says. In a transform it is true unless it is empty. */
  #readsText: boolean;

  constructor(
    readonly tokens: Tokens,
    kind: "condition" | "transform",
  ) {
    this.#readsText = kind === "condition";
  }

  get #isTrue(): (value: unknown) => boolean {
    return this.#readsText ? holds : isTruthy;
  }

  /** Inside a function's brackets or a comprehension's filter, text is only data. */
  #asData<T>(read: () => T): T {
    const outer = this.#readsText;
    this.#readsText = false;
    const result = read();
    this.#readsText = outer;
    return result;
  }

  nested<T>(read: () => T): T {
    if (++this.#depth > MAX_NESTING) {
      throw new SyntaxFault(`It is nested over ${MAX_NESTING} deep.`, this.tokens.peek().at);
    }
    const result = read();
    this.#depth--;
    return result;
  }

  expression(): Evaluate {
    return this.nested<Evaluate>(() => {
      const value = this.#or();
      if (!this.tokens.take("if")) return value;
      const test = this.#or();
      this.tokens.expect("else");
      const otherwise = this.expression();
      const isTrue = this.#isTrue;
      return (env) => (isTrue(test(env)) ? value(env) : otherwise(env));
    });
  }

  #or(): Evaluate {
    return this.#logical("or", () => this.#logical("and", () => this.#not()));
  }

  #logical(word: "and" | "or", operand: () => Evaluate): Evaluate {
    return this.#chain(operand(), () => {
      if (!this.tokens.take(word)) return undefined;
      const right = operand();
      // `name or "none"` hands any other text on, for whatever uses the result to judge.
      const isTrue =
        this.#readsText && word === "or" ? (left: unknown) => truthIn(left) ?? true : this.#isTrue;
      return (left, env) => (isTrue(left) === (word === "or") ? left : right(env));
    });
  }

  #not(): Evaluate {
    if (!this.tokens.take("not")) return this.#comparison();
    const operand = this.nested(() => this.#not());
    const isTrue = this.#isTrue;
    return (env) => !isTrue(operand(env));
  }

  /** `a < b < c` means `a < b and b < c`. */
  #comparison(): Evaluate {
    const first = this.#sum();
    const links: [Operator, Evaluate][] = [];
    const outer = this.#wordsAreText;
    const comparisons = this.#readsText ? CONDITION_COMPARISONS : COMPARISONS;
    for (let found = this.#operator(comparisons); found; found = this.#operator(comparisons)) {
      const [word, compare] = found;
      this.#wordsAreText = word.endsWith("in")
        ? /^[[(]$/.test(this.tokens.peek().text)
        : /^[=!]=$/.test(word) && !/^[-+*/%.[]$/.test(this.tokens.peek(1).text);
      links.push([compare, this.#sum()]);
    }
    this.#wordsAreText = outer;
    if (!links.length) return first;
    return (env) => {
      let left = env.weigh(first(env));
      return links.every(([compare, operand]) => {
        const before = left;
        left = env.weigh(operand(env));
        return compare(before, left);
      });
    };
  }

  #sum(): Evaluate {
    return this.#arithmetic(SUMS, () => this.#arithmetic(PRODUCTS, () => this.#unary()));
  }

  #arithmetic(operators: Record<string, Operator>, operand: () => Evaluate): Evaluate {
    return this.#chain(operand(), () => {
      const [, apply] = this.#operator(operators) ?? [];
      if (!apply) return undefined;
      const right = operand();
      return (left, env) => env.weigh(apply(left, right(env)));
    });
  }

  #operator(operators: Record<string, Operator>): [string, Operator] | undefined {
    return Object.entries(operators).find(([words]) => this.tokens.take(...words.split(" ")));
  }

  /** A list and not a nest of closures, so that a long chain needs no stack. */
  #chain(first: Evaluate, nextSuffix: () => Suffix | undefined): Evaluate {
    const suffixes: Suffix[] = [];
    for (let suffix = nextSuffix(); suffix; suffix = nextSuffix()) suffixes.push(suffix);
    if (!suffixes.length) return first;
    return (env) => {
      env.spend(suffixes.length);
      return suffixes.reduce((value, suffix) => suffix(value, env), first(env));
    };
  }

  #unary(): Evaluate {
    if (!this.tokens.take("-")) return this.#chain(this.#atom(), () => this.#access());
    const operand = this.nested(() => this.#unary());
    return (env) => -numberOf(operand(env));
  }

  /** `a.f(b)` means `f(a, b)`, so nothing that is read from a value is ever called. */
  #access(): Suffix | undefined {
    if (this.tokens.take("[")) return this.#subscript();
    if (!this.tokens.take(".")) return undefined;
    const name = this.tokens.name();
    if (!this.tokens.take("(")) return (value) => partOf(value, name) ?? null;
    const args = this.#arguments(name);
    return (value, env) => env.call(name, [value ?? null, ...args(env)]);
  }

  /** `[key]`, or `[from:to:step]` with any of those left out. */
  #subscript(): Suffix {
    const { tokens } = this;
    const bound = (): Evaluate => (/^[:\]]$/.test(tokens.peek().text) ? () => null : this.expression());
    const key = tokens.peek().text === ":" ? bound() : this.expression();
    const bounds = [key];
    while (bounds.length < 3 && tokens.take(":")) bounds.push(bound());
    tokens.expect("]");
    if (bounds.length === 1) return (value, env) => partOf(value, key(env)) ?? null;
    return (value, env) =>
      slice(
        env.weigh(value ?? null),
        bounds.map((one) => one(env) ?? null),
      );
  }

  #atom(): Evaluate {
    const { tokens } = this;
    const { kind, text, at } = tokens.peek();
    if (kind === "number" && new WrittenNumber(text).isTooLong)
      throw new SyntaxFault(`${text} has more digits than a number can keep. Put it in quotes.`, at);
    if (kind === "number" || kind === "string") {
      const unescaped = text.slice(1, -1).replace(/\\(.)/g, (written, char) => ESCAPES[char] ?? written);
      tokens.next();
      return kind === "number" ? () => numberOf(Number(text)) : () => unescaped;
    }
    if (tokens.take("[")) return listOf(this.#separated("]", () => this.#item()));
    if (tokens.take("(")) {
      const items = this.#separated(")", () => this.#item());
      return items.length === 1 ? (items[0] as Evaluate) : listOf(items);
    }
    if (tokens.take("{")) return this.#braces();
    if (KEYWORDS.has(text) || !/^\$?[\p{L}_]/u.test(text)) throw tokens.fault("a value");

    tokens.next();
    const constant = getOwn(CONSTANTS, text.toLowerCase());
    if (constant !== undefined) return () => constant;
    if (tokens.take("(")) {
      const args = this.#arguments(text);
      return (env) => env.call(text, args(env));
    }
    const unset = this.#wordsAreText && !/^[.[]$/.test(tokens.peek().text) ? text : null;
    return (env) => {
      const value = env.read(text);
      return value === undefined ? unset : value;
    };
  }

  /** A map or a set, either of which may be a comprehension. */
  #braces(): Evaluate {
    const { tokens } = this;
    let isSet: boolean | undefined;
    const items = this.#separated("}", () => {
      const key = this.expression();
      isSet ??= tokens.peek().text !== ":";
      if (isSet) return this.#repeated(key);
      tokens.expect(":");
      return this.#repeated(pairOf(key, this.expression()));
    });
    const list = listOf(items);
    return isSet ? (env) => distinct(env.weigh(list(env)) as unknown[]) : mapOf(list);
  }

  #item(): Item {
    return this.#repeated(this.expression());
  }

  /** `value`, or the comprehension that it begins, such as `x.id for x in list if x.ok`. */
  #repeated(value: Evaluate): Item {
    if (this.tokens.peek().text !== "for") return value;
    const clauses = this.#asData(() => this.#clauses());
    const comprehension: Evaluate = (env) => {
      const results: unknown[] = [];
      clauses(env, () => results.push(env.weigh(value(env) ?? null)));
      return results;
    };
    return Object.assign(comprehension, { spreads: true });
  }

  /** Any number of `for` and `if`, as a function that calls `body` for each round that passes them all. */
  #clauses(): (env: Environment, body: () => void) => unknown {
    const names = this.tokens.take("for") ? this.tokens.loopNames() : undefined;
    if (!names && !this.tokens.take("if")) return (_, body) => body();
    return this.nested(() => {
      const [operand, rest] = [this.#or(), this.#clauses()];
      return (env: Environment, body: () => void) =>
        names
          ? env.each(names, operand(env), () => rest(env, body))
          : isTruthy(operand(env)) && rest(env, body);
    });
  }

  #arguments(callee: string): (env: Environment) => unknown[] {
    this.calls.add(callee);
    const outer = this.#wordsAreText;
    this.#wordsAreText = false;
    const positional: Evaluate[] = [];
    const named: Evaluate[] = [];
    this.#separated(")", () => {
      if (this.tokens.peek(1).text !== "=") return positional.push(this.#asData(() => this.#item()));
      const name = this.tokens.name();
      this.tokens.next();
      return named.push(pairOf(() => name, this.expression()));
    });
    this.#wordsAreText = outer;
    if (named.length) positional.push(mapOf(listOf(named)));
    return (env) => positional.map((argument) => argument(env) ?? null);
  }

  #separated<T>(closer: string, read: () => T): T[] {
    const items: T[] = [];
    while (!this.tokens.take(closer)) {
      items.push(read());
      if (!this.tokens.take(",") && this.tokens.peek().text !== closer)
        throw this.tokens.fault(`"${closer}"`);
    }
    return items;
  }
}

type Item = Evaluate & { spreads?: boolean };

function listOf(items: Item[]): Evaluate {
  return (env) => {
    env.spend(items.length);
    return items.flatMap((item) => (item.spreads ? item(env) : [item(env) ?? null]));
  };
}

function pairOf(key: Evaluate, value: Evaluate): Evaluate {
  return (env) => [asText(env.weigh(key(env))), value(env) ?? null];
}

function mapOf(pairs: Evaluate): Evaluate {
  return (env) => Object.fromEntries(pairs(env) as [string, unknown][]);
}
