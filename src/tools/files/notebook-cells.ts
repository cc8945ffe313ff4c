// Changes one cell in a notebook's text. Writing all of the JSON again would respell numbers and escapes elsewhere.
import { withReplacements } from "./line-endings.js";

const STRINGS_AND_BRACKETS = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]/g;

/** Removes the cell at `index`, if `removes` is set, and puts `cell` there, if there is one. */
export function spliceCell(text: string, index: number, removes: boolean, cell?: object): string {
  const { opened, spans } = cellsIn(text);
  const indent = /[\r\n]([ \t]+)/.exec(text)?.[1] ?? "";
  const gap = indent && `\n${indent.repeat(2)}`;
  const written = JSON.stringify(cell ?? {}, null, indent).replaceAll("\n", gap);
  const [previous, own, next] = [spans[index - 1], spans[index], spans[index + 1]];
  const put = (start: number, end: number, json: string) =>
    withReplacements(text, [{ start, end, text: json }]);

  if (own && removes && cell) return put(own.start, own.end, written);
  if (own && removes)
    return next ? put(own.start, next.start, "") : put(previous?.end ?? opened, own.end, "");
  if (own) return put(own.start, own.start, `${written},${gap}`);
  return previous ? put(previous.end, previous.end, `,${gap}${written}`) : put(opened, opened, gap + written);
}

/** Where the list of cells begins, and where each cell is. The text must be a valid notebook. */
function cellsIn(text: string) {
  const spans: { start: number; end: number }[] = [];
  let [depth, opened, start, key] = [0, 0, 0, ""];
  for (const { 0: token, index } of text.matchAll(STRINGS_AND_BRACKETS)) {
    if (token[0] === '"') {
      if (depth === 1) key = JSON.parse(token);
      continue;
    }
    const opens = token === "{" || token === "[";
    depth += opens ? 1 : -1;
    if (key !== "cells") continue;
    if (opens && depth === 2) opened = index + 1;
    else if (opens && depth === 3) start = index;
    else if (!opens && depth === 2) spans.push({ start, end: index + 1 });
  }
  return { opened, spans };
}
