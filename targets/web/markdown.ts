import { Lexer, type MarkedToken, type Token } from "marked";
import { h } from "./dom.js";

const WRAPPERS = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
} as const;

/** Elements made from Markdown's tokens. No HTML is parsed, and an image is only a link. */
export function renderMarkdown(text: string): (Node | string)[] {
  return nodesOf(Lexer.lex(text));
}

function nodesOf(tokens: readonly Token[]): (Node | string)[] {
  return (tokens as MarkedToken[]).flatMap(nodeOf);
}

function nodeOf(token: MarkedToken): Node | string | (Node | string)[] {
  switch (token.type) {
    case "paragraph":
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(WRAPPERS[token.type], {}, ...nodesOf(token.tokens));
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}` as "h2", {}, ...nodesOf(token.tokens));
    case "code":
      return h("pre", { tabIndex: 0 }, token.text);
    case "codespan":
      return h("code", {}, token.text);
    case "list": {
      const items = token.items.map(({ tokens }) => h("li", {}, ...nodesOf(tokens)));
      return token.ordered ? h("ol", { start: Number(token.start) }, ...items) : h("ul", {}, ...items);
    }
    case "table": {
      const rows = [token.header, ...token.rows].map((cells, row) =>
        h("tr", {}, ...cells.map(({ tokens }) => h(row ? "td" : "th", {}, ...nodesOf(tokens)))),
      );
      return h("table", {}, ...rows);
    }
    case "link":
    case "image": {
      const label = token.type === "link" ? nodesOf(token.tokens) : [`Image: ${token.text || token.href}`];
      const link = { href: token.href, title: token.href, target: "_blank", rel: "noopener noreferrer" };
      return /^(?:https?|mailto):/i.test(token.href) ? h("a", link, ...label) : label;
    }
    case "hr":
    case "br":
      return h(token.type);
    case "text":
      return token.tokens ? nodesOf(token.tokens) : token.raw;
    case "escape":
      return token.text;
    case "space":
    case "def":
      return [];
    default:
      return token.raw;
  }
}
