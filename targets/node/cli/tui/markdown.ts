import { Lexer, type MarkedToken, type Token } from "marked";
import { paint, printable } from "../terminal.js";

const RULE = "─".repeat(24);

/** The finished blocks of a text that is still arriving, and the rest, which may yet change. */
export function splitFinished(text: string): [finished: string, rest: string] {
  const last = Lexer.lex(text).findLast(({ type }) => type !== "space");
  const at = last ? text.lastIndexOf(last.raw.trimEnd()) : -1;
  return at > 0 ? [text.slice(0, at), text.slice(at)] : ["", text];
}

/** Markdown with a terminal's styles. The text's own control characters are spelled out first. */
export function renderMarkdown(text: string): string {
  return blocks(Lexer.lex(printable(text)), "\n\n");
}

function blocks(tokens: readonly Token[], gap: string): string {
  return (tokens as MarkedToken[])
    .filter(({ type }) => type !== "space" && type !== "def")
    .map(block)
    .join(gap);
}

const indented = (text: string, first: string, rest = first) => first + text.replaceAll("\n", `\n${rest}`);

function block(token: MarkedToken): string {
  switch (token.type) {
    case "heading":
      return paint(inline(token.tokens), "bold");
    case "code":
      return token.text
        .split("\n")
        .map((line) => `  ${paint(line, "cyan")}`)
        .join("\n");
    case "blockquote":
      return indented(blocks(token.tokens, "\n"), paint("│ ", "dim"));
    case "list":
      return token.items
        .map((item, index) => {
          const mark = token.ordered ? `${Number(token.start) + index}. ` : "• ";
          return indented(blocks(item.tokens, "\n"), mark, " ".repeat(mark.length));
        })
        .join("\n");
    case "table": {
      const rows = [token.header, ...token.rows].map((row) => row.map(({ text }) => text));
      const widths = token.header.map((_, column) =>
        rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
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
      if (token.type === "codespan") return paint(token.text, "cyan");
      if (token.type === "escape") return token.text;
      if (token.type === "br") return "\n";
      const text = "tokens" in token && token.tokens ? inline(token.tokens) : token.raw;
      if (token.type === "link" || token.type === "image")
        return token.href === token.text ? token.href : `${text} ${paint(`(${token.href})`, "dim")}`;
      return token.type === "strong"
        ? paint(text, "bold")
        : token.type === "em"
          ? paint(text, "italic")
          : text;
    })
    .join("");
}
