export interface Chunk {
  text: string;
  /** Where it begins, from 1. */
  line: number;
}

/** Where a chunk may end, the best first: before a heading, a paragraph, a line, a sentence, a word. */
const BREAKS = [/\n(?=#{1,6} )/g, /\n[ \t]*\n/g, /\n/g, /[.!?]\s|[。！？]/g, /\s/g];
/** A break counts only past this share of the size, so that chunks do not become crumbs. */
const LEAST_SHARE = 0.25;

/** Cuts a text into pieces of at most `size` characters, which hold all of it but the white space between them. */
export function chunksOf(whole: string, size: number): Chunk[] {
  const text = whole.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const chunks: Chunk[] = [];
  for (let start = 0, line = 1; start < text.length; ) {
    const end = start + lengthOfNext(text.slice(start, start + size + 1), size);
    const piece = text.slice(start, end);
    const blank = piece.slice(0, piece.length - piece.trimStart().length);
    if (blank !== piece) chunks.push({ text: piece.trim(), line: line + linesIn(blank) });
    line += linesIn(piece);
    start = end;
  }
  return chunks;
}

function lengthOfNext(ahead: string, size: number): number {
  if (ahead.length <= size) return ahead.length;
  for (const pattern of BREAKS) {
    const last = [...ahead.slice(0, size).matchAll(pattern)].at(-1);
    if (last && last.index >= size * LEAST_SHARE) return last.index + last[0].length;
  }
  const splitsPair = (ahead.codePointAt(size - 1) ?? 0) > 0xffff;
  return splitsPair ? size - 1 : size;
}

function linesIn(text: string): number {
  return text.split("\n").length - 1;
}
