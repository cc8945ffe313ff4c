import type { MarkedToken, Token } from "marked";
import { type Block, MarkdownStream } from "../../../markdown/stream.js";
import { paint, printable } from "../terminal.js";

const RULE = "─".repeat(24);
/** About a screenful. Only the end of an unfinished block can be seen. */
const MAX_PENDING_CHARS = 4000;
/** A longer cell does not widen its column, or it would lengthen every row. */
const MAX_COLUMN_CHARS = 120;

/** A reply's Markdown with a terminal's styles, as it arrives. The text's own control characters are spelled out. */
export class TerminalMarkdown {
  readonly #stream = new MarkdownStream();
  readonly #drawn = new WeakMap<Block, string>();

  get isEmpty(): boolean {
    return this.#stream.isEmpty;
  }

  /** The end of what may yet change. */
  get pending(): string {
    const text = this.#stream.unfinished
      .map((token) => this.#draw(token))
      .join("")
      .trimEnd();
    // The cut may leave the end of a style's escape sequence.
    return text.length > MAX_PENDING_CHARS ? text.slice(-MAX_PENDING_CHARS).replace(/^\[?\d*m/, "") : text;
  }

  /** Adds a piece, and gives the lines that are now finished, if any. */
  write(piece: string): string {
    return this.#stream.write(piece).map(withGap).join("").slice(0, -1);
  }

  /** Gives the remaining lines. */
  end(): string {
    return this.#stream.end().map(withGap).join("").trimEnd();
  }

  #draw(token: Block): string {
    if (token.type === "code") return withGap({ ...token, text: token.text.slice(-MAX_PENDING_CHARS) });
    const text = this.#drawn.get(token) ?? withGap(token);
    this.#drawn.set(token, text);
    return text;
  }
}

function withGap(token: Block): string {
  const text = token.type === "space" ? "" : block(token);
  return text && text + (token.isCut ? "\n" : "\n\n");
}

function blocks(tokens: readonly Token[]): string {
  return (tokens as MarkedToken[])
    .filter(({ type }) => type !== "space")
    .map(block)
    .join("\n");
}

const indented = (text: string, first: string, rest = first) => first + text.replaceAll("\n", `\n${rest}`);

function block(token: MarkedToken): string {
  switch (token.type) {
    case "heading":
      return paint(inline(token.tokens), "bold");
    case "code":
      return printable(token.text)
        .split("\n")
        .map((line) => `  ${paint(line, "cyan")}`)
        .join("\n");
    case "blockquote":
      return indented(blocks(token.tokens), paint("│ ", "dim"));
    case "list":
      return token.items
        .map((item, index) => {
          const mark = token.ordered ? `${Number(token.start) + index}. ` : "• ";
          return indented(blocks(item.tokens), mark, " ".repeat(mark.length));
        })
        .join("\n");
    case "table": {
      const rows = [token.header, ...token.rows].map((row) => row.map(({ text }) => printable(text)));
      const widths = token.header.map((_, column) =>
        rows
          .map((row) => row[column]?.length ?? 0)
          .reduce((most, width) => (width > MAX_COLUMN_CHARS ? most : Math.max(most, width)), 0),
      );
      const lines = rows.map((row) =>
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join("  ")
          .trimEnd(),
      );
      return [paint(lines[0] ?? "", "bold"), ...lines.slice(1)].join("\n");
    }
    case "hr":
      return paint(RULE, "dim");
    default:
      return inline([token]).trimEnd();
  }
}

function inline(tokens: readonly Token[]): string {
  return (tokens as MarkedToken[])
    .map((token) => {
      if (token.type === "codespan") return paint(printable(token.text), "cyan");
      if (token.type === "escape") return token.text;
      if (token.type === "br") return "\n";
      const text = "tokens" in token && token.tokens ? inline(token.tokens) : printable(token.raw);
      if (token.type === "link" || token.type === "image") {
        const address = printable(token.href);
        return token.href === token.text ? address : `${text} ${paint(`(${address})`, "dim")}`;
      }
      return token.type === "strong"
        ? paint(text, "bold")
        : token.type === "em"
          ? paint(text, "italic")
          : text;
    })
    .join("");
}
