import { type Block, codeBlocks, openingOf, proseBlocks } from "./blocks.js";
import { cutProse, type Range } from "./prose.js";

export interface Chunk {
  text: string;
  /** Where it begins, from 1. */
  line: number;
  /** The headings, or the classes, that it lies under. The outermost is first. */
  under: string[];
}

type Piece = Range & Pick<Chunk, "under">;

const PROGRAM =
  /\.(?:[cm]?[jt]sx?|pyi?|rb|go|rs|java|kts?|scala|swift|c|h|[ch]pp|cc|cs|php|lua|pl|r|dart|exs?|zig|sh|bash|zsh|ps1|sql|s?css|ya?ml|toml|ini|tf|proto|jsonc?)$|(?:^|\/)(?:Makefile|Dockerfile)$/i;
/** A declaration that holds others, each of which makes a better chunk than the whole. */
const CONTAINER =
  /^(?:[\w()]+ ){0,4}(?:class|interface|impl|trait|module|namespace|object|extension)\b|^describe\b/;
/** A code block or a function stays whole up to this many times the size. */
const WHOLE_UP_TO = 5;
const MAX_NESTING = 6;
const MAX_HEADING_CHARS = 120;

/**
 * Cuts a text into chunks that hold all of it but the white space between them. One has at most `size` characters,
 * unless it is a code block or a function. `name` tells a program from prose, by its extension.
 */
export function chunksOf(whole: string, size: number, name = ""): Chunk[] {
  const text = whole.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const all = { from: 0, to: text.length };
  const pieces = PROGRAM.test(name) ? programPieces(text, all, size, []) : prosePieces(text, all, size);

  let line = 1;
  return pieces.flatMap(({ from, to, under }) => {
    const piece = text.slice(from, to);
    const blank = piece.slice(0, piece.length - piece.trimStart().length);
    const chunk = { text: piece.trim(), line: line + linesIn(blank), under };
    line += linesIn(piece);
    return chunk.text ? chunk : [];
  });
}

/** Each heading begins a chunk, and stays with what follows it. */
function prosePieces(text: string, range: Range, size: number): Piece[] {
  const pieces: Piece[] = [];
  let headings: NonNullable<Block["heading"]>[] = [];
  /** Where the headings begin that nothing has followed yet, and how many of `headings` lie before them. */
  let waiting: { from: number; outer: number } | undefined;

  for (const block of proseBlocks(text, range)) {
    const { heading, isCode, to } = block;
    if (heading) {
      const outer = headings.filter(({ level }) => level < heading.level);
      waiting = {
        from: waiting?.from ?? block.from,
        outer: Math.min(outer.length, waiting?.outer ?? Infinity),
      };
      headings = [...outer, heading];
      if (to < range.to) continue;
    }
    const from = waiting?.from ?? block.from;
    if (waiting || !grow(pieces, text, to, size)) {
      const names = headings.map((own) => own.text.slice(0, MAX_HEADING_CHARS));
      const staysWhole = isCode && to - from <= size * WHOLE_UP_TO;
      for (const own of staysWhole ? [{ from, to }] : cutProse(text, { from, to }, () => size))
        pieces.push({ ...own, under: own.from === waiting?.from ? names.slice(0, waiting.outer) : names });
    }
    waiting = undefined;
  }
  return pieces;
}

function programPieces(text: string, range: Range, size: number, under: string[]): Piece[] {
  const pieces: Piece[] = [];
  for (const block of codeBlocks(text, range)) {
    if (pieces.at(-1)?.under === under && grow(pieces, text, block.to, size)) continue;
    const length = block.to - block.from;
    const opening = length > size && under.length < MAX_NESTING ? openingOf(text, block) : undefined;
    const isTooLong = length > size * WHOLE_UP_TO;
    if (opening && (isTooLong || CONTAINER.test(opening.line))) {
      const name = opening.line.slice(0, MAX_HEADING_CHARS);
      for (const head of cutProse(text, { from: block.from, to: opening.end }, () => size))
        pieces.push({ ...head, under });
      const [first, ...rest] = programPieces(text, { from: opening.end, to: block.to }, size, [
        ...under,
        name,
      ]);
      // The opening line alone would be a crumb.
      const head = pieces.at(-1) as Piece;
      if (first && head.to - head.from < size / 4) head.to = first.to;
      else if (first) pieces.push(first);
      for (const piece of rest) pieces.push(piece);
    } else
      for (const own of isTooLong ? cutProse(text, block, () => size) : [block])
        pieces.push({ from: own.from, to: own.to, under });
  }
  return pieces;
}

/** Makes the last piece reach to `to`, if it then fits. */
function grow(pieces: readonly Piece[], text: string, to: number, size: number): boolean {
  const last = pieces.at(-1);
  if (!last || text.slice(last.from, to).trimEnd().length > size) return false;
  last.to = to;
  return true;
}

function linesIn(text: string): number {
  return text.split("\n").length - 1;
}
