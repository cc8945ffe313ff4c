// Chooses the lines that a model is shown, within a budget.
import { isAside, MAX_LINE_CHARS, type Outlined } from "./corpus.js";
import { isCodeName, namesIn } from "./names.js";
import type { Place, Purpose, Ranking } from "./rank.js";
import { blockEnd, headingAt, indentOf, isImport, isProse, isRule } from "./structure.js";

/** About 350 tokens, which a CPU reads in some seconds. */
const PAGE_CHARS = 1100;
/** A named file up to this size is shown whole. */
const WHOLE_FILE_CHARS = 700;
const HEAD_LINES = 6;
/** How many lines of its block a hit brings along, from the best hit down. */
const BLOCK_LINES = [10, 5, 3];
const FUNCTION_LINES = 50;
const FOLLOWED_HITS = 3;

const sizeOf = ({ file, at }: Place) => Math.min((file.lines[at] ?? "").length, MAX_LINE_CHARS) + 1;
const range = (file: Outlined, from: number, to: number): Place[] =>
  file.lines.slice(from, to).map((_, index) => ({ file, at: from + index }));
const isBlank = ({ file, at }: Place) => !file.lines[at]?.trim();
const isCode = (place: Place) => !isBlank(place) && !place.file.isRemark[place.at];

/** The groups of lines that are worth showing, the best first. */
function* groupsOf({ files, named, asked, places }: Ranking, purpose: Purpose): Generator<Place[]> {
  yield* purpose === "bug" ? functionsFrom(asked, files) : asked.map((place) => codeOf(place).slice(0, 3));
  const charsIn = ({ lines }: Outlined) => lines.join("\n").length;
  for (const file of named) {
    // The head of a file is shown for what the request's words do not find, such as a title.
    const head = isProse(file.path) && places.some((place) => place.file === file) ? 0 : HEAD_LINES;
    yield range(file, 0, charsIn(file) <= WHOLE_FILE_CHARS ? file.lines.length : head);
  }
  const textOf = ({ file, at }: Place) => file.lines[at]?.trim();
  for (const [order, place] of places.entries()) {
    // The same line in a third place says nothing new.
    if (places.slice(0, order).filter((other) => textOf(other) === textOf(place)).length > 1) continue;
    const group = around(place, BLOCK_LINES[order] ?? 2);
    yield group;
    if (order < FOLLOWED_HITS) yield* definitionsUsedBy(group, files);
  }
  // A few small files can all be shown, whatever words they have.
  if (files.reduce((sum, file) => sum + charsIn(file), 0) <= PAGE_CHARS)
    for (const file of files) yield range(file, 0, file.lines.length);
}

const codeOf = ({ file, at }: Place) => range(file, at, blockEnd(file.lines, at)).filter(isCode);

/** The functions that a symptom names, whole, and then those that they call. */
function* functionsFrom(asked: readonly Place[], files: readonly Outlined[]): Generator<Place[]> {
  const bodies = asked.map((place) => codeOf(place).slice(0, FUNCTION_LINES));
  yield* bodies;
  for (const { file, at } of bodies.flat()) {
    for (const [, name = ""] of (file.lines[at] as string).matchAll(/(?<![.\w])(\w+)\(/g)) {
      const found = definitionOf(name, files, file);
      if (found) yield codeOf(found).slice(0, FUNCTION_LINES / 2);
    }
  }
}

/** A hit, with the head of the definition that it lies in, and the start of what it opens or comments on. */
function around(place: Place, blockLines: number): Place[] {
  const { file, at } = place;
  const { lines, isRemark, names } = file;
  const isHeading = (index: number) => !!headingAt(file.path, lines, index);
  const section = lines.findLastIndex((_, index) => index <= at && isHeading(index));
  const heading = section < 0 ? [] : [{ file, at: section }];
  if (isProse(file.path)) {
    const near = range(file, at + 1, at + 5).filter(
      (other) => !isBlank(other) && !isRule(lines[other.at] as string),
    );
    const next = near.slice(0, blockLines > 2 ? 2 : 1);
    return [...heading, place, ...(next.some((other) => isHeading(other.at)) ? [] : next)];
  }
  const indent = indentOf(lines[at] as string);
  const head = names.findLastIndex(
    (name, index) => index < at && name && indentOf(lines[index] as string) < indent,
  );
  const isWithin = head >= 0 && blockEnd(lines, head) > at;
  const start = isRemark[at] ? isRemark.indexOf(false, at) : at;
  const block = start < 0 ? [] : codeOf({ file, at: start });
  return [...heading, ...(isWithin ? [{ file, at: head }] : []), place, ...block.slice(0, blockLines)];
}

/** Follows each constant or other name of code in these lines to its definition. */
function* definitionsUsedBy(group: readonly Place[], files: readonly Outlined[]): Generator<Place[]> {
  const text = group.map(({ file, at }) => file.lines[at]?.slice(0, MAX_LINE_CHARS)).join("\n");
  const isConstant = (name: string) => /^[A-Z][A-Z\d_]{2,}$/.test(name);
  const names = namesIn(text).filter((name) => isCodeName(name) || isConstant(name));
  for (const name of names.sort((a, b) => Number(isConstant(b)) - Number(isConstant(a))).slice(0, 2)) {
    const found = definitionOf(name, files, group[0]?.file);
    if (found) yield codeOf(found).slice(0, 3);
  }
}

/** Where a name is defined at the top of a file: in `near` if it is, and else in the code proper. */
function definitionOf(name: string, files: readonly Outlined[], near?: Outlined): Place | undefined {
  for (const file of [...(near ? [near] : []), ...files.filter(({ path }) => !isAside(path))]) {
    const at = file.names.findIndex(
      (own, index) => own === name && !file.scopes[index]?.length && !isImport(file.lines[index] as string),
    );
    if (at >= 0) return { file, at };
  }
  return undefined;
}

/** The lines of one page of excerpts, by file and in their order there. Each page goes on where the last ended. */
export function pageOf(ranking: Ranking, purpose: Purpose, page: number): Place[] {
  const seen = new Map<Outlined, Set<number>>();
  let [shown, room, number]: [Place[], number, number] = [[], PAGE_CHARS, 1];
  for (const group of groupsOf(ranking, purpose)) {
    for (const place of group) {
      const lines = seen.get(place.file) ?? new Set();
      if (lines.has(place.at) || isBlank(place)) continue;
      room -= sizeOf(place) + (shown.some(({ file }) => file === place.file) ? 0 : place.file.path.length);
      seen.set(place.file, lines.add(place.at));
      shown.push(place);
    }
    if (room > 0) continue;
    if (number === page) break;
    [shown, room, number] = [[], PAGE_CHARS, number + 1];
  }
  const files = [...new Set(shown.map(({ file }) => file))];
  return number < page
    ? []
    : shown.sort((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.at - b.at);
}
