// Chooses the lines that a model is shown, within a budget.
import { isAside, isHistory, MAX_LINE_CHARS, type Outlined } from "./corpus.js";
import { isCodeName, namesIn } from "./names.js";
import type { Place, Purpose, Ranking } from "./rank.js";
import {
  blockEnd,
  hasValue,
  headingAt,
  indentOf,
  isImport,
  isOwnDefinition,
  isProse,
  isRule,
} from "./structure.js";

/** About 350 tokens, which a CPU reads in some seconds. */
const PAGE_CHARS = 1100;
/** A named file up to this size is shown whole. */
const WHOLE_FILE_CHARS = 700;
const HEAD_LINES = 6;
/** How many lines of its block a hit brings along, from the best hit down. */
const BLOCK_LINES = [10, 5, 3];
const FUNCTION_LINES = 50;
/** A hit for a bug brings its whole function, if that has no more lines. */
const SHORT_FUNCTION_LINES = 15;
const FOLLOWED_HITS = 3;
const SPOKEN_DEFINITIONS = 3;
const TINY_FUNCTION_LINES = 6;

const sizeOf = ({ file, at }: Place) => Math.min((file.lines[at] ?? "").length, MAX_LINE_CHARS) + 1;
const range = (file: Outlined, from: number, to: number): Place[] =>
  file.lines.slice(from, to).map((_, index) => ({ file, at: from + index }));
const isBlank = ({ file, at }: Place) => !file.lines[at]?.trim();
const isCode = (place: Place) => !isBlank(place) && !place.file.isRemark[place.at];

/** The groups of lines that are worth showing, the best first. */
function* groupsOf({ files, named, asked, spoken, places }: Ranking, purpose: Purpose): Generator<Place[]> {
  const functions = purpose === "bug" ? [...functionsFrom(asked, files)] : [];
  yield* purpose === "bug"
    ? functions
    : purpose === "create"
      ? [...new Set([...asked, ...spoken])].slice(0, SPOKEN_DEFINITIONS).map(usageOf)
      : asked.map((place) => codeOf(place).slice(0, 3));
  // Every other line would be a suspect too, or be copied into the new file.
  let hits = {
    answer: places.length,
    change: places.length,
    bug: functions.length ? 2 : FOLLOWED_HITS + 1,
    create: 0,
  }[purpose];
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
    if (
      purpose === "bug" &&
      !named.includes(place.file) &&
      (isProse(place.file.path) || isAside(place.file.path))
    )
      continue;
    if (!hits--) break;
    const group = around(place, BLOCK_LINES[order] ?? 2, purpose === "bug");
    yield group;
    yield* definitionsUsedBy(group, files, order < FOLLOWED_HITS);
  }
  // A few small files can all be shown, whatever words they have.
  if (files.reduce((sum, file) => sum + charsIn(file), 0) <= PAGE_CHARS)
    for (const file of files) yield range(file, 0, file.lines.length);
}

const codeOf = ({ file, at }: Place) => range(file, at, blockEnd(file.lines, at)).filter(isCode);

/** What a new file needs to use a definition or to follow it: its head, or a tiny one whole if a copy of it would run. */
function usageOf(place: Place): Place[] {
  const { file, at } = place;
  const code = codeOf(place);
  const decorator = /^\s*@/.test(file.lines[at - 1] ?? "") ? [{ file, at: at - 1 }] : [];
  const called = code.flatMap(
    ({ at }) =>
      (file.names[at] ? file.lines[at]?.replace(file.names[at], "") : file.lines[at])?.match(
        /(?<![.\w])\w+(?=\()/g,
      ) ?? [],
  );
  const imports = called.map((name) =>
    file.lines.findIndex((text) => isImport(text) && namesIn(text).includes(name)),
  );
  const isShown = code.length <= TINY_FUNCTION_LINES && !imports.includes(-1);
  return [...decorator, ...(isShown ? [...imports.map((at) => ({ file, at })), ...code] : [place])];
}

/** The functions that a symptom names, whole, and then the functions and tables that they use. */
function* functionsFrom(asked: readonly Place[], files: readonly Outlined[]): Generator<Place[]> {
  // Of a long class, the request's words find the right part.
  const limitFor = ({ file, at }: Place) =>
    (/\bclass\s/.test(file.lines[at] as string) ? 1 : 2) * FUNCTION_LINES;
  const bodies = asked.flatMap((place) => (codeOf(place).length <= limitFor(place) ? [codeOf(place)] : []));
  yield* bodies;
  const seen = new Set(asked.map(({ file, at }) => file.names[at]));
  const usedBy = (blocks: readonly Place[][]) =>
    blocks
      .flat()
      .flatMap(({ file, at }) =>
        Array.from((file.lines[at] as string).matchAll(/(?<![.\w])(\w+)[([.]/g)).flatMap(([, name = ""]) => {
          const found = seen.has(name) ? undefined : definitionOf(name, files, file);
          seen.add(name);
          return found ? [codeOf(found)] : [];
        }),
      )
      .filter((block) => block.length <= FUNCTION_LINES);
  const used = usedBy(bodies);
  yield* [...used, ...usedBy(used)].sort((a, b) => a.length - b.length);
}

/** A hit, with the head of the definition that it lies in, and the start of what it opens or comments on. */
function around(place: Place, blockLines: number, isWhole: boolean): Place[] {
  const { file, at } = place;
  const { lines, isRemark, names } = file;
  const isHeading = (index: number) => !!headingAt(file.path, lines, index);
  const section = lines.findLastIndex((_, index) => index <= at && isHeading(index));
  // In a changelog, the version stands one level above "Features".
  const levelOf = (index: number) => /^#*/.exec(lines[index] ?? "")?.[0].length ?? 0;
  const above = lines.findLastIndex(
    (_, index) => index < section && isHeading(index) && levelOf(index) < levelOf(section),
  );
  const heading = [isHistory(file.path) ? above : -1, section].flatMap((at) => (at < 0 ? [] : { file, at }));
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
  const outer = isWithin ? codeOf({ file, at: head }) : [];
  return [
    ...heading,
    ...(isWhole && outer.length <= SHORT_FUNCTION_LINES ? outer : outer.slice(0, 1)),
    place,
    ...block.slice(0, blockLines),
  ];
}

/** Follows the names of code in these lines to those that are plain values, and with `toCode` to one other. */
function* definitionsUsedBy(
  group: readonly Place[],
  files: readonly Outlined[],
  toCode: boolean,
): Generator<Place[]> {
  const text = group.map(({ file, at }) => file.lines[at]?.slice(0, MAX_LINE_CHARS)).join("\n");
  const found = namesIn(text)
    .filter((name) => isCodeName(name) || /^[A-Z][A-Z\d]{2,}$/.test(name))
    .flatMap((name) => definitionOf(name, files, group[0]?.file) ?? [])
    .filter(({ file, at }) => !group.some((own) => own.file === file && own.at === at));
  const isValue = ({ file, at }: Place) =>
    !/\(.*[{:]\s*$/.test(file.lines[at] as string) && hasValue(file.lines[at] as string);
  yield found.filter(isValue).slice(0, 2);
  if (toCode)
    for (const place of found.filter((own) => !isValue(own)).slice(0, 1)) yield codeOf(place).slice(0, 3);
}

/** Where a name is defined at the top of a file: in `near` if it is, and else in the code proper. */
function definitionOf(name: string, files: readonly Outlined[], near?: Outlined): Place | undefined {
  for (const file of [...(near ? [near] : []), ...files.filter(({ path }) => !isAside(path))]) {
    const at = file.names.findIndex(
      (own, index) =>
        own === name && !file.scopes[index]?.length && isOwnDefinition(file.lines[index] as string),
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
