import type { MarkedToken } from "marked";
import { lex, plainToken } from "./lexer.js";

/** The lexer is never given more than this. A block of more than half of it may be read in parts. */
export const MAX_BLOCK_CHARS = 50_000;
/** An unfinished block up to this length is read again whenever it is drawn. */
const SHORT_BLOCK_CHARS = 2000;
/** Each character that arrives pays for reading this many again, which keeps the work linear. */
const READS_PER_CHARACTER = 8;

/** With `isCut`, it is a part of a block that goes on in the next one. */
export type Block = MarkedToken & { isCut?: true };

/** Reads Markdown as it arrives, in time that grows with its length. It gives each finished block once. */
export class MarkdownStream {
  /** The text that is in no finished block. */
  #text = "";
  /** The block that the start of that text held when it was last read, and how long that start is. */
  #lastRead: { block?: MarkedToken; length: number } = { length: 0 };
  #allowance = 0;
  #endedInReturn = false;

  get isEmpty(): boolean {
    return !this.#text;
  }

  /**
   * The blocks that may yet change. A long one is the same object until it is next read, and what has come
   * since then follows it as plain text.
   */
  get unfinished(): Block[] {
    const { block, length } = this.#lastRead;
    const unread = this.#text.slice(length);
    if (this.#isInCode() && block?.type === "code")
      return [{ ...block, text: [block.text, unread.trimEnd()].filter(Boolean).join("\n") }];
    if (this.#text.length <= SHORT_BLOCK_CHARS) return lex(this.#text);
    return block ? [block, plainToken(unread)] : [plainToken(unread)];
  }

  /** Adds a piece, and gives the blocks that are now known to be finished. */
  write(piece: string): Block[] {
    const text = this.#withNewlines(piece);
    const finished: Block[][] = [];
    this.#allowance += READS_PER_CHARACTER * text.length;
    for (let at = 0; at < text.length; ) {
      if (this.#text.length === MAX_BLOCK_CHARS) finished.push(this.#makeRoom());
      const part = text.slice(at, at + MAX_BLOCK_CHARS - this.#text.length);
      this.#text += part;
      at += part.length;
    }
    if (text.includes("\n") && this.#allowance >= this.#text.length && !this.#isInCode())
      finished.push(this.#takeFinished());
    return finished.flat();
  }

  /** Gives the remaining blocks. The stream is then empty. */
  end(): Block[] {
    const blocks = lex(this.#text);
    this.#restart("");
    return blocks;
  }

  /** Marked does this too, and its tokens must match our text. A piece may end between `\r` and `\n`. */
  #withNewlines(piece: string): string {
    const text = this.#endedInReturn ? piece.replace(/^\n/, "") : piece;
    if (piece) this.#endedInReturn = piece.endsWith("\r");
    return text.replace(/\r\n?/g, "\n");
  }

  /** Whether all that is unread belongs to a fenced code block, so that reading it would tell nothing new. */
  #isInCode(): boolean {
    const fence = openFenceOf(this.#lastRead.block);
    return !!fence && !this.#text.includes(fence, this.#lastRead.length);
  }

  /** Reads whole lines only, since half of a line can look like the start of another block. */
  #takeFinished(): Block[] {
    const lines = this.#text.slice(0, this.#text.lastIndexOf("\n") + 1);
    this.#allowance -= lines.length;
    const blocks = lex(lines).filter(({ type }) => type !== "space");
    const last = blocks.pop();
    const [all, end] = [lines.trimEnd(), last?.raw.trimEnd() ?? ""];
    // Marked rewrites the source of some blocks. Where such a block starts is unknown until another follows it.
    if (!end || !all.endsWith(end)) return [];
    const start = all.length - end.length;
    this.#text = this.#text.slice(start);
    this.#lastRead = { block: last, length: lines.length - start };
    return blocks;
  }

  /** Frees at least half of the room, by cutting the last block if it must. */
  #makeRoom(): Block[] {
    const finished = this.#takeFinished();
    const text = this.#text;
    if (text.length <= MAX_BLOCK_CHARS / 2) return finished;
    const at = cutOf(text);
    const parts = lex(text.slice(0, at));
    const last = parts.pop();
    this.#restart(openingOf(last) + text.slice(at));
    return last ? [...finished, ...parts, { ...last, isCut: true }] : finished;
  }

  #restart(text: string): void {
    this.#text = text;
    this.#lastRead = { length: 0 };
  }
}

/** The fence of a code block that has not been closed. */
function openFenceOf(block: MarkedToken | undefined): string | undefined {
  if (block?.type !== "code") return undefined;
  const fence = /^ {0,3}(`{3,}|~{3,})/.exec(block.raw)?.[1];
  const isClosed = fence && new RegExp(`\\n {0,3}${fence[0]}{${fence.length},}$`).test(block.raw.trimEnd());
  return isClosed ? undefined : fence;
}

/** Near the end of a text: after a line, or else after a word, or else between two characters. */
function cutOf(text: string): number {
  for (const gap of ["\n", " "]) {
    const at = text.lastIndexOf(gap) + 1;
    if (at > text.length - SHORT_BLOCK_CHARS) return at;
  }
  return text.length - (/[\ud800-\udbff]$/.test(text) ? 1 : 0);
}

/** What makes the rest of a cut block a block of the same kind: a code block's fence, or a table's head. */
function openingOf(block: MarkedToken | undefined): string {
  const opening = block?.type === "table" ? block.raw.split("\n", 2).join("\n") : openFenceOf(block);
  return opening && opening.length < SHORT_BLOCK_CHARS ? `${opening}\n` : "";
}
