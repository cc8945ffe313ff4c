// Marked recurses once for each level of nesting, and is quadratic on some texts. These limits keep a model's
// text from crashing or stalling a chat. What passes one is shown as it was written.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";

/** Of quotes and lists, and again of emphasis and links. */
const MAX_DEPTH = 16;
const MAX_PARAGRAPH_CHARS = 10_000;
/** How often each character may be read. Every level of nesting reads it once more. */
const MAX_READS = 4 * MAX_DEPTH;
/** What a table's cell costs, in characters. Short rows are filled up, so a small text can have millions. */
const CELL_COST = 32;

/** Text that is shown as it stands. Marked's token for HTML serves, since no chat parses HTML. */
export function plainToken(text: string, block = true): Tokens.HTML {
  return { type: "html", raw: text, text, block, pre: false };
}

/** Marked's tokens for a text. It never throws. */
export function lex(text: string): MarkedToken[] {
  try {
    return new LimitedLexer(MAX_READS * text.length).lex(text) as MarkedToken[];
  } catch {
    return [plainToken(text)];
  }
}

class LimitedLexer extends Lexer {
  #depth = 0;

  constructor(private allowance: number) {
    super();
  }

  override blockTokens<List extends Token[]>(text: string, tokens?: List, isClipped?: boolean): List {
    const found: Token[] = tokens ?? [];
    if (this.#depth > MAX_DEPTH) found.push(plainToken(text));
    else this.#descend(text, () => super.blockTokens(text, found, isClipped));
    return found as List;
  }

  override inline(text: string, tokens?: Token[]): Token[] {
    this.#spend(CELL_COST);
    return super.inline(text, tokens);
  }

  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (this.#depth > MAX_DEPTH || text.length > MAX_PARAGRAPH_CHARS) tokens.push(plainToken(text, false));
    else this.#descend(text, () => super.inlineTokens(text, tokens));
    // A short reference can repeat a long address.
    for (const token of tokens) if ("href" in token) this.#spend(token.href.length);
    return tokens;
  }

  #descend(text: string, read: () => void): void {
    this.#spend(text.length);
    this.#depth++;
    read();
    this.#depth--;
  }

  #spend(characters: number): void {
    this.allowance -= characters;
    if (this.allowance < 0) throw new RangeError("This Markdown is too costly to read.");
  }
}
