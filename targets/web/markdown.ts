import type { MarkedToken, Token, Tokens } from "marked";
import { lex } from "../markdown/lexer.js";
import { type Block, MAX_BLOCK_CHARS, MarkdownStream } from "../markdown/stream.js";
import { h } from "./dom.js";

const WRAPPERS = {
  paragraph: "p",
  blockquote: "blockquote",
  strong: "strong",
  em: "em",
  del: "del",
} as const;

/** Draws a reply's Markdown into an element as it arrives. No HTML is parsed, and an image is only a link. */
export class PageMarkdown {
  readonly #stream = new MarkdownStream();
  /** The nodes of each block that may yet change. They come last in the element. */
  #unfinished = new Map<Block, ChildNode[]>();
  #text = "";
  #definesLinks = false;

  constructor(readonly element: HTMLElement) {}

  /** What is unfinished is drawn once a frame, however many pieces came. */
  write(piece: string): void {
    this.#text += piece;
    this.#append(this.#stream.write(piece));
    if (this.element.ariaBusy) return;
    this.element.ariaBusy = "true";
    requestAnimationFrame(() => {
      this.element.ariaBusy = null;
      this.#drawUnfinished(this.#stream.unfinished);
    });
  }

  /** Call it when the reply is whole. Until then, the last lines of a long block may be plain text. */
  end(): void {
    this.#append(this.#stream.end());
    // A link such as [a][1] is drawn before the line that gives its address.
    if (this.#definesLinks && this.#text.length <= MAX_BLOCK_CHARS)
      this.element.replaceChildren(...nodesOf(lex(this.#text)));
  }

  #append(finished: readonly Block[]): void {
    if (finished.length) this.#drawUnfinished([]);
    for (const block of finished) {
      this.#definesLinks ||= block.type === "def";
      this.element.append(...nodesOf([block]));
    }
  }

  #drawUnfinished(blocks: readonly Block[]): void {
    this.#extendLast(blocks);
    for (const [block, nodes] of this.#unfinished) {
      if (blocks.includes(block)) continue;
      for (const node of nodes) node.remove();
      this.#unfinished.delete(block);
    }
    for (const block of blocks) {
      if (this.#unfinished.has(block)) continue;
      const fragment = new DocumentFragment();
      fragment.append(...nodesOf([block]));
      this.#unfinished.set(block, Array.from(fragment.childNodes));
      this.element.append(fragment);
    }
  }

  /** Code or plain text that has only grown keeps its element, and so the place that it is scrolled to. */
  #extendLast(blocks: readonly Block[]): void {
    const drawn = [...this.#unfinished.keys()];
    const [old, next] = [drawn.at(-1), blocks.at(-1)];
    if (!old || old.type !== next?.type || (next.type !== "code" && next.type !== "html")) return;
    if (drawn.length !== blocks.length || drawn.slice(0, -1).some((block) => !blocks.includes(block))) return;
    const element = this.element.lastChild as HTMLElement;
    const [shown, text] = [element.textContent, literalOf(next)];
    if (!text.startsWith(shown)) return;
    element.append(text.slice(shown.length));
    this.#unfinished.delete(old);
    this.#unfinished.set(next, [element]);
  }
}

const literalOf = (token: Tokens.Code | Tokens.HTML | Tokens.Tag) =>
  token.type === "code" ? token.text : token.raw.trimEnd();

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
    case "html":
      return token.block ? h("div.plain", {}, literalOf(token)) : h("span.plain", {}, token.raw);
    case "def":
      return h("div.plain", {}, token.raw.trimEnd());
    case "space":
      return [];
    default:
      return token.raw;
  }
}
