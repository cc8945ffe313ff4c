// Ranks the lines of a workspace for a request.
import { Keywords } from "../../embeddings/search/keywords/keywords.js";
import { termsOf } from "../../embeddings/search/keywords/words.js";
import {
  isAside,
  isHistory,
  isManifest,
  MAX_LINE_CHARS,
  type Outlined,
  outlined,
  type Source,
} from "./corpus.js";
import { contentWordsOf, isCodeName, namesIn, pathsNamed, quotedIn, wholeWord } from "./names.js";
import { hasValue, isImport, isOwnDefinition, isProse, opensCode } from "./structure.js";

/** Only the lines of the best files are indexed, up to this many. */
const MAX_LINES = 12_000;
const MAX_COMMENT_LINES = 4;
/** The address of a link in Markdown, whose words would drown those of its line. */
const LINK = /(?<=\])\(\S+/g;
const WEIGHTS = {
  named: 3,
  aside: 0.4,
  remark: 0.8,
  definition: 1.2,
  proseToChange: 0.6,
  nameAsked: 2,
  nameMentioned: 1.5,
  quoted: 5,
  import: 0.4,
  manifest: 1.3,
  history: 0.7,
  value: 1.3,
  /** For each better hit in the same definition, and in the same file. So one place does not fill the page. */
  sameScope: 0.8,
  sameFile: 0.97,
};

export interface Place {
  file: Outlined;
  /** From 0. */
  at: number;
}

export const PURPOSES = ["answer", "change", "bug", "create"] as const;
export type Purpose = (typeof PURPOSES)[number];

export interface Ranking {
  /** The definitions of the names of code in the request. */
  asked: Place[];
  /** The functions and types that are named as plain words of the request are, the best first. */
  spoken: Place[];
  files: Outlined[];
  /** The files that the request names. */
  named: Outlined[];
  /** The best first. */
  places: Place[];
}

export function rank(sources: readonly Source[], request: string, purpose: Purpose): Ranking {
  const paths = pathsNamed(
    request,
    sources.map(({ path }) => path),
  );
  const files = bestFiles(sources, request, paths).map(outlined);
  const rows = files.flatMap((file) =>
    file.lines.flatMap((text, at) => (/[\p{L}\d]/u.test(text) ? { file, at } : [])),
  );
  const texts = rows.map(described);
  const keywords = new Keywords((row) => texts[row] as string);
  for (const row of rows.keys()) keywords.add(row);

  const defined = new Set(files.flatMap(({ names }) => names));
  const asked = namesIn(request).filter(
    (name) =>
      isCodeName(name) ||
      request.includes(`${name}(`) ||
      request.includes(`).${name}`) ||
      request.includes(`\`${name}`) ||
      (/^[A-Z]../.test(name) && request.indexOf(name) > 0 && defined.has(name)),
  );
  const mentions = asked.map(wholeWord);
  const phrases = quotedIn(request).filter((text) => /\S \S/.test(text));
  const weightOf = ({ file: { path, lines, names, isRemark }, at }: Place) =>
    (isImport(lines[at] as string) && !isProse(path)
      ? WEIGHTS.import
      : isManifest(path)
        ? WEIGHTS.manifest
        : 1) *
    (paths.includes(path)
      ? WEIGHTS.named
      : purpose === "answer" && isHistory(path)
        ? WEIGHTS.history
        : isAside(path)
          ? WEIGHTS.aside
          : 1) *
    (purpose !== "bug" && !isRemark[at] && !isProse(path) && hasValue(lines[at] as string)
      ? WEIGHTS.value
      : 1) *
    (purpose !== "answer" && isProse(path) && !paths.includes(path) ? WEIGHTS.proseToChange : 1) *
    (phrases.some((phrase) => lines[at]?.includes(phrase)) ? WEIGHTS.quoted : 1) *
    (isRemark[at] ? WEIGHTS.remark : names[at] ? WEIGHTS.definition : 1) *
    (asked.includes(names[at] as string)
      ? WEIGHTS.nameAsked
      : mentions.some((name) => (lines[at] as string).search(name) >= 0)
        ? WEIGHTS.nameMentioned
        : 1);
  const query = [request, ...shortForms(request, rows)].join(" ");
  const scored = keywords.search(query).matches.map(({ row, score }) => {
    const place = rows[row] as Place;
    return { place, score: score * weightOf(place) };
  });
  const places = spread(scored);
  const defines = (name: string, { file: { path, names, lines }, at }: Place) =>
    names[at]?.replace(/^__(.+)__$/, "$1") === name.replace(/^__(.+)__$/, "$1") &&
    !isAside(path) &&
    isOwnDefinition(lines[at] as string);
  return {
    asked: asked.flatMap((name) => places.find((place) => defines(name, place)) ?? []),
    spoken: purpose === "create" ? spokenOf(request, places) : [],
    files,
    named: files.filter(({ path }) => paths.includes(path)),
    places,
  };
}

function spokenOf(request: string, places: readonly Place[]): Place[] {
  // The first word is the order itself, as in "Add a file".
  const words = new Set(contentWordsOf(request.replace(/^\S+/, "")));
  return places.filter(
    ({ file: { path, names, lines }, at }) =>
      !isAside(path) &&
      opensCode(lines[at] as string) &&
      names[at] !== "exports" &&
      isOwnDefinition(lines[at] as string) &&
      words.delete(names[at]?.toLowerCase() ?? ""),
  );
}

function spread(scored: { place: Place; score: number }[]): Place[] {
  const byScore = (a: { score: number }, b: { score: number }) => b.score - a.score;
  const counts = new Map<string, number>();
  const before = (key: string) => {
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return (counts.get(key) as number) - 1;
  };
  for (const hit of scored.sort(byScore)) {
    const { file, at } = hit.place;
    const scope = file.scopes[at]?.length ? before(`${file.path}:${file.scopes[at]}`) : 0;
    hit.score *= WEIGHTS.sameScope ** scope * WEIGHTS.sameFile ** before(file.path);
  }
  return scored.sort(byScore).map(({ place }) => place);
}

/** A line with its path, the names around it, and the comment above a definition. */
function described({ file, at }: Place): string {
  const { path, lines, scopes, names, isRemark } = file;
  let first = at;
  while (names[at] && at - first < MAX_COMMENT_LINES && isRemark[first - 1]) first--;
  const own = lines.slice(first, at + 1).map((text) => text.slice(0, MAX_LINE_CHARS).replace(LINK, ""));
  const text = [
    isManifest(path) ? "project package" : isHistory(path) ? "release version" : "",
    path.replace(/\.\w+$/, ""),
    ...(scopes[at] ?? []).map((name) => name.replace(LINK, "")),
    ...own,
  ].join(" ");
  // Each word counts once, so that a line gains by having more of the request's words.
  return [...new Set(text.split(/[^\p{L}\p{N}\p{M}]+/u))].join(" ");
}

/** The names that code has for the request's words, such as `max` for "maximum". */
function shortForms(request: string, rows: readonly Place[]): string[] {
  const names = new Set(rows.flatMap(({ file, at }) => file.names[at] ?? []));
  const parts = new Set([...names].flatMap(termsOf));
  return termsOf(request).flatMap((word) =>
    [3, 4, 5, 6].flatMap((size) =>
      word.length > size + 2 && parts.has(word.slice(0, size)) ? word.slice(0, size) : [],
    ),
  );
}

/** In a large workspace: the files that are named, and then those that have the most of the request's rarer words. */
function bestFiles(sources: readonly Source[], request: string, named: readonly string[]): readonly Source[] {
  if (sources.reduce((sum, { lines }) => sum + lines.length, 0) <= MAX_LINES) return sources;
  const starts = [...new Set(termsOf(request).flatMap((word) => (word.length > 2 ? word.slice(0, 6) : [])))];
  const held = sources.map(({ path, lines }) => {
    const text = `${path} ${lines.join(" ")}`.toLowerCase();
    return starts.filter((start) => text.includes(start));
  });
  const rarity = new Map(
    starts.map((start) => [start, Math.log(held.length / held.filter((own) => own.includes(start)).length)]),
  );
  const scored = sources.map((source, index) => {
    const sum = (held[index] ?? []).reduce((sum, start) => sum + (rarity.get(start) ?? 0), 0);
    const score = (sum * (isAside(source.path) ? WEIGHTS.aside : 1)) / Math.log(100 + source.lines.length);
    return { source, score: named.includes(source.path) ? Number.MAX_VALUE : score };
  });
  let room = MAX_LINES;
  return scored
    .sort((a, b) => b.score - a.score)
    .filter(({ source }) => {
      const fits = room > 0;
      room -= source.lines.length;
      return fits;
    })
    .map(({ source }) => source);
}
