import { VictorError } from "../../errors.js";

const MAX_LENGTH = 20_000;

export interface Token {
  kind: "number" | "string" | "word" | "newline" | "end";
  text: string;
  /** Where it starts in the source. */
  at: number;
}

/** A fault in the text of an expression, with its place. */
export class SyntaxFault extends VictorError {
  constructor(
    message: string,
    readonly at: number,
  ) {
    super("invalid_workflow", message);
  }
}

const TOKEN =
  /(?<skip>[^\S\n]+|#.*)|(?<newline>[\n;])|(?<number>\d+(?:\.\d+)?(?:e[+-]?\d+)?)|(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?<word>\$?[\p{L}_][\p{L}\p{N}_]*|[=!<>+-]=|\/\/|[-+*/%<>=.,:()[\]{}])/uy;

/** A cursor over the tokens of a source. Line breaks inside brackets are dropped. */
export class Tokens {
  readonly #list: Token[] = [];
  #index = 0;

  constructor(
    readonly source: string,
    lines: "split" | "join",
  ) {
    if (source.length > MAX_LENGTH) throw new SyntaxFault(`It is over ${MAX_LENGTH} characters long.`, 0);
    let open = 0;
    for (let at = 0; at < source.length; at = TOKEN.lastIndex) {
      TOKEN.lastIndex = at;
      const found = Object.entries(TOKEN.exec(source)?.groups ?? {}).find(([, text]) => text);
      if (!found) throw new SyntaxFault(`Unexpected ${source[at]} in the expression.`, at);
      const [kind, text] = found;
      if (kind === "word") open += Number("([{".includes(text)) - Number(")]}".includes(text));
      if (kind === "skip" || (kind === "newline" && (open > 0 || lines === "join"))) continue;
      this.#list.push({ kind: kind as Token["kind"], text, at });
    }
  }

  peek(ahead = 0): Token {
    return this.#list[this.#index + ahead] ?? { kind: "end", text: "", at: this.source.trimEnd().length };
  }

  next(): Token {
    const token = this.peek();
    this.#index++;
    return token;
  }

  /** Moves past these words, if they come next. */
  take(...words: string[]): boolean {
    const matches = words.every((word, ahead) => this.peek(ahead).text === word);
    if (matches) this.#index += words.length;
    return matches;
  }

  expect(word: string): void {
    if (!this.take(word)) throw this.fault(`"${word}"`);
  }

  name(): string {
    if (!/^\$?[\p{L}_]/u.test(this.peek().text)) throw this.fault("a name");
    return this.next().text;
  }

  /** The names of a `for`, up to and past its `in`. */
  loopNames(): string[] {
    const names = [this.name()];
    while (this.take(",")) names.push(this.name());
    this.expect("in");
    return names;
  }

  fault(expected: string): SyntaxFault {
    const { kind, text, at } = this.peek();
    const found = kind === "end" || kind === "newline" ? "the end of the line" : text;
    return new SyntaxFault(`Expected ${expected}, but found ${found}.`, at);
  }
}
