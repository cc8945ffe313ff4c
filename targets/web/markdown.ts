import { decodeHTMLStrict } from "entities/decode";
import type { MarkedToken, Token, Tokens } from "marked";
import { lex } from "../markdown/lexer.js";
import { type Block, MAX_BLOCK_CHARS, MarkdownStream } from "../markdown/stream.js";
import { copyButton, h } from "./dom.js";
import { highlighted } from "./highlight.js";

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
      this.element.replaceChildren(finishedOf(lex(this.#text)));
  }

  #append(finished: readonly Block[]): void {
    if (finished.length) this.#drawUnfinished([]);
    for (const block of finished) {
      this.#definesLinks ||= block.type === "def";
      this.element.append(finishedOf([block]));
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

/** Code gets its colours once it is whole. */
function finishedOf(tokens: readonly Token[]): Node {
  const fragment = new DocumentFragment();
  fragment.append(...nodesOf(tokens));
  for (const block of Array.from(fragment.querySelectorAll("pre"))) {
    const code = block.textContent;
    block.replaceChildren(
      copyButton(() => code),
      ...highlighted(code, block.dataset.language ?? ""),
    );
  }
  return fragment;
}

/** A block takes its direction from its own first letter. */
const AUTO = { dir: "auto" };

function nodesOf(tokens: readonly Token[]): (Node | string)[] {
  return (tokens as MarkedToken[]).flatMap(nodeOf);
}

/** A path cannot be opened from here, and is still worth reading. */
const withAddress = (label: (Node | string)[], { href, text }: Tokens.Link | Tokens.Image) =>
  href && text && href !== text && href.length < 200 ? [...label, ` (${href})`] : label;

function nodeOf(token: MarkedToken): Node | string | (Node | string)[] {
  switch (token.type) {
    case "paragraph":
      return h("p", AUTO, ...nodesOf(token.tokens));
    case "blockquote":
      return h("blockquote", {}, ...nodesOf(token.tokens));
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, ...nodesOf(token.tokens));
    case "heading":
      return h(`h${Math.min(token.depth + 1, 6)}` as "h2", AUTO, ...nodesOf(token.tokens));
    case "code": {
      const block = h("pre", { tabIndex: 0, dir: "ltr" }, token.text);
      block.dataset.language = token.lang?.split(/\s/)[0]?.toLowerCase() ?? "";
      return block;
    }
    case "codespan":
      return h("code", { dir: "ltr" }, token.text);
    case "list": {
      const items = token.items.map(({ tokens }) => h("li", {}, ...nodesOf(tokens)));
      return token.ordered
        ? h("ol", { ...AUTO, start: Number(token.start) }, ...items)
        : h("ul", AUTO, ...items);
    }
    case "table": {
      const rows = [token.header, ...token.rows].map((cells, row) =>
        h(
          "tr",
          {},
          ...cells.map(({ tokens, align }) =>
            h(row ? "td" : "th", align ? { className: align } : {}, ...nodesOf(tokens)),
          ),
        ),
      );
      return h("table", { ...AUTO, tabIndex: 0 }, ...rows);
    }
    case "link":
    case "image": {
      const label = token.type === "link" ? nodesOf(token.tokens) : [`Image: ${token.text || token.href}`];
      const href = decodeHTMLStrict(token.href);
      const link = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
      return /^(?:https?|mailto):/i.test(href) ? h("a", link, ...label) : withAddress(label, token);
    }
    case "hr":
    case "br":
      return h(token.type);
    case "text":
      return token.tokens ? nodesOf(token.tokens) : decodeHTMLStrict(token.raw);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "escape":
      return token.text;
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return h("br");
      return token.block ? h("div.plain", {}, literalOf(token)) : h("span.plain", {}, token.raw);
    case "def":
      return h("div.plain", {}, token.raw.trimEnd());
    case "space":
      return [];
    default:
      return token.raw;
  }
}
