import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";

/** Draws Markdown from its tokens. No HTML is parsed and an image is only a link, so nothing runs or loads. */
export const Markdown = memo(({ text }: { text: string }) => {
  try {
    return element("div", { className: "markdown", dir: "auto" }, nodesOf(Lexer.lex(text), 0));
  } catch {
    return <div className="markdown plain">{text}</div>; // It is nested too deeply to draw.
  }
});

const MAX_DEPTH = 50;

const element = (tag: Parameters<typeof createElement>[0], props: object, children: ReactNode[]) =>
  createElement(tag, props, ...children);

function nodesOf(tokens: Token[], depth: number): ReactNode[] {
  if (depth > MAX_DEPTH) throw new RangeError("This Markdown is nested too deeply.");
  return (tokens as MarkedToken[]).map((token) => nodeOf(token, (inner) => nodesOf(inner, depth + 1)));
}

function nodeOf(token: MarkedToken, inside: (tokens: Token[]) => ReactNode[]): ReactNode {
  switch (token.type) {
    case "paragraph":
      return element("p", {}, inside(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return element(token.type, {}, inside(token.tokens));
    case "heading":
      return element(`h${Math.min(token.depth + 1, 6)}`, {}, inside(token.tokens));
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map(({ tokens, task }) =>
        element("li", task ? { className: "task" } : {}, inside(tokens)),
      );
      return token.ordered ? element("ol", { start: token.start }, items) : element("ul", {}, items);
    }
    case "checkbox":
      return (
        <span role="img" aria-label={token.checked ? "Done" : "To do"} className="box">
          {token.checked && "✓"}
        </span>
      );
    case "table": {
      const cell = ({ header, align, tokens }: Tokens.TableCell) =>
        element(header ? "th" : "td", { style: { textAlign: align } }, inside(tokens));
      const rows = [token.header, ...token.rows].map((cells) => element("tr", {}, cells.map(cell)));
      return element("table", { tabIndex: 0 }, [element("tbody", {}, rows)]); // A wide one scrolls.
    }
    case "link":
    case "image": {
      const label = token.type === "link" ? inside(token.tokens) : [`Image: ${token.text || token.href}`];
      const href = decodeHTMLStrict(token.href);
      return /^(?:https?|mailto):/i.test(href)
        ? element("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, label)
        : element("span", { title: href }, label);
    }
    case "hr":
    case "br":
      return createElement(token.type);
    case "text":
      return token.tokens ? element(Fragment, {}, inside(token.tokens)) : decodeHTMLStrict(token.raw);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p className="plain">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return null; // Blank lines, and the definitions of links.
  }
}
