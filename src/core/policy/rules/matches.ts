import type { StreamFilter } from "../rule.js";

type Span = [start: number, end: number];

/** What any of the global `regexes` match from `from` on, in order. Matches that overlap become one. */
export function spansIn(text: string, regexes: readonly RegExp[], from = 0): Span[] {
  const found = regexes.flatMap((regex) => {
    regex.lastIndex = from;
    return Array.from(text.matchAll(regex), ({ 0: match, index }): Span => [index, index + match.length]);
  });
  const spans: Span[] = [];
  for (const span of found.sort(([a], [b]) => a - b)) {
    const last = spans.at(-1);
    if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
    else if (span[1] > span[0]) spans.push(span);
  }
  return spans;
}

export function replaced(text: string, spans: readonly Span[], replacement: string, from = 0): string {
  const starts = [from, ...spans.map(([, end]) => end)];
  return starts.map((start, index) => text.slice(start, spans[index]?.[0])).join(replacement);
}

/** Passes text on once no match can begin in it. A match is replaced, or with no replacement ends the stream. */
export function holdBack(regexes: readonly RegExp[], holdChars: number, replacement?: string): StreamFilter {
  // Some text that has passed stays before `from`, for `\b` and lookbehind.
  let text = "";
  let from = 0;
  let hasEnded = false;
  let nextLook = 0;
  return (piece) => {
    if (hasEnded) return "";
    text += piece;
    let limit = text.length - holdChars;
    if (/[\ud800-\udbff]/.test(text[limit - 1] ?? "")) limit--;
    if (limit <= from || text.length < nextLook) return "";

    const spans = spansIn(text, regexes, from).filter(([start]) => start < limit);
    hasEnded = replacement === undefined && spans.length > 0;
    if (hasEnded) return text.slice(from, spans[0]?.[0]);
    // A match that reaches into what is held may yet grow.
    if ((spans.at(-1)?.[1] ?? 0) > limit) [limit] = spans.pop() as Span;

    const safe = replaced(text.slice(0, limit), spans, replacement ?? "", from);
    from = Math.min(limit, holdChars);
    text = text.slice(limit - from);
    // A long match that keeps growing is not searched again for each piece.
    nextLook = text.length > 4 * holdChars ? text.length * 1.1 : 0;
    return safe;
  };
}
