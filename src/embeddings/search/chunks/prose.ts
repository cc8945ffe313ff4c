/** A stretch of a text. */
export interface Range {
  from: number;
  to: number;
}

/** Where a piece may end, the best first: after a paragraph, a line, a sentence, a word. */
const BREAKS = [/\n[ \t]*\n/g, /\n/g, /[.!?]\s|[。！？]/g, /\s/g];
/** A break counts only past this share of the size, so that pieces do not become crumbs. */
const LEAST_SHARE = 0.25;

/** Cuts a range into pieces that together hold all of it. `sizeAt` says how long one may be that begins at a place. */
export function cutProse(text: string, { from, to }: Range, sizeAt: (from: number) => number): Range[] {
  const pieces: Range[] = [];
  for (let start = from; start < to; ) {
    const size = sizeAt(start);
    const end = start + lengthOfNext(text.slice(start, Math.min(start + size + 1, to)), size);
    pieces.push({ from: start, to: end });
    start = end;
  }
  return pieces;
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
