// Which occurrences of a name a rename changes. It goes by the text, so it holds for any language.
import escapeRegExp from "escape-string-regexp";
import { isAside, isCopy, isHistory, type Outlined, outlined, type Source } from "./corpus.js";
import { fileNameOf, isCodeName, pathsNamed, stemOf, wholeWord } from "./names.js";
import { isImport, isProse } from "./structure.js";

/** The new lines of each file, by path. */
type Renamed = Map<string, string[]>;

const OWN_OBJECTS = ["this", "self", "cls", "exports"];
/** Longer lines are minified code. */
const MAX_CHARS = 2000;

/** A changelog tells what was, and a build makes the copies anew. */
function worthChanging(sources: readonly Source[]): Source[] {
  const originals = sources.filter(({ path }) => !isHistory(path) && !isCopy(path));
  return originals.length ? originals : sources.filter(({ path }) => !isHistory(path));
}

/** It gives a text if the rename is unsafe, and nothing if no file defines the name. */
export function withNameRenamed(
  sources: readonly Source[],
  from: string,
  to: string,
  request: string,
): Renamed | string | undefined {
  const files = worthChanging(sources).map(outlined);
  const linesDefining = ({ names, lines }: Outlined, name: string) =>
    names.flatMap((own, at) => (own === name && !isImport(lines[at] as string) ? at : []));
  const definesAtTop = (file: Outlined, name = from) =>
    linesDefining(file, name).some((at) => !file.scopes[at]?.length && !/^\s/.test(file.lines[at] as string));
  const own = files.filter(({ path }) => !isAside(path));
  const atTop = own.filter((file) => definesAtTop(file));
  const homes = atTop.length ? atTop : own.filter((file) => linesDefining(file, from).length);
  if (!/^[A-Za-z_$][\w$]*$/.test(to) || !files.length || (!homes.length && !isCodeName(from)))
    return undefined;

  const named = pathsNamed(
    request,
    files.map(({ path }) => path),
  );
  const meant = homes.filter(({ path }) => named.includes(path));
  if (atTop.length > 1 && !meant.length && !isCodeName(from))
    return `${from} is defined in ${homes.map(({ path }) => path).join(", ")}. Say which file you mean.`;
  const mentionsHome = ({ lines }: Outlined) =>
    meant.some(({ path }) => lines.some((text) => isImport(text) && text.includes(stemOf(path))));
  const hasOthers = meant.length > 0 && atTop.length > meant.length;
  const changed = files
    .filter((file) => !meant.length || !isProse(file.path))
    .filter((file) => !hasOthers || meant.includes(file) || (!definesAtTop(file) && mentionsHome(file)));
  const clash = changed.find((file) => definesAtTop(file, to));
  if (clash) return `${clash.path} already defines ${to}.`;

  const modules = sources.flatMap(({ path }) => path.replace(/\.\w+$/, "").split("/"));
  const isOurs = (receiver: string, { lines }: Outlined) =>
    OWN_OBJECTS.includes(receiver) ||
    modules.includes(receiver) ||
    (atTop.length
      ? lines.some((text) => isImport(text) && text.includes(receiver) && /["']\.|^from \./.test(text))
      : !/^[A-Z]/.test(receiver));
  const renamedIn = (file: Outlined) =>
    file.lines.map((text, at) =>
      text.length > MAX_CHARS
        ? text
        : text.replace(wholeWord(from), (found, index: number) => {
            const [before, after] = [text.slice(0, index), text.slice(index + from.length)];
            if (isInPath(before, after)) return found;
            if (isCodeName(from) || /^[A-Z\d]+$/.test(from)) return to;
            if (/^\W*$/.test(before) && isAboveDefinition(file, at, from)) return to;
            if (atTop.length && isKey(file, at, before, after)) return found;
            const receiver = /([\w$]*)[)\]]?\.$/.exec(before)?.[1];
            const isText =
              isProse(file.path) || file.isRemark[at] || isInStringOrComment(before) || isInTemplate(before);
            if (
              isText &&
              !after.startsWith("(") &&
              !(/[`"']$/.test(before) && after[0] === before.at(-1) && isListed(file, at, before))
            )
              return found;
            return receiver === undefined || isText || isOurs(receiver, file) ? to : found;
          }),
    );
  return new Map(changed.map((file) => [file.path, renamedIn(file)]));
}

/** Whether a line is part of the comment on the name's definition. */
const isAboveDefinition = ({ isRemark, names }: Outlined, at: number, name: string) =>
  !!isRemark[at] && names[isRemark.indexOf(false, at)] === name;

/** As in `require("./name")` and `from .name import`, where it names a file. */
const isInPath = (before: string, after: string) =>
  (before.endsWith("/") && !before.endsWith("//")) ||
  /^(?:\/\w|\.(?:[cm]?[jt]sx?|py|go|rs)\b)/.test(after) ||
  /^\s*from [\w.]*$/.test(before);

const isInStringOrComment = (before: string) =>
  /["']|\/\/|\s#\s/.test(before.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, ""));

const isInTemplate = (before: string) => before.split("`").length % 2 === 0 && !/\$\{[^}]*$/.test(before);

/** As in `{ fee: 1 }`. Those who read the key are not renamed with a function, unless the object is what a file exports. */
const isKey = ({ path, scopes, lines }: Outlined, at: number, before: string, after: string) =>
  /\.[cm]?[jt]sx?$/.test(path) &&
  after.startsWith(":") &&
  /^\s*$|\{(?:[^{}]*,)?\s*$/.test(before) &&
  !isImport(lines[at] as string) &&
  !/\bexports?\b/.test(`${scopes[at]} ${before.includes("(") ? "" : before}`);

/** A quoted name counts as code in Markdown's backticks and in Python's list of exports. */
const isListed = ({ scopes, names }: Outlined, at: number, before: string) =>
  before.endsWith("`") || [names[at], ...(scopes[at] ?? [])].includes("__all__");

/** The mentions of a file, by its whole name or in an import, after a rename within its folder. */
export function withFileRenamed(sources: readonly Source[], from: string, to: string): Renamed {
  const stem = escapeRegExp(stemOf(from));
  const folder = from.split("/").at(-2);
  const imported = new RegExp(
    String.raw`(?<=(?<folder>[\w.-]*)/|^\s*(?:from|import) (?:[\w.]*\.)?)${stem}(?=["'\s]|$|\.\w+["'])`,
    "g",
  );
  const mentioned = wholeWord(from);
  const renamedIn = ({ path, lines }: Source) => {
    const isBeside = path.slice(0, -fileNameOf(path).length) === from.slice(0, -fileNameOf(from).length);
    // Another folder may have a file of the same name.
    const isMeant = (step: string | undefined) =>
      step === undefined || step === folder || (step === "." && isBeside) || (step === ".." && !folder);
    return lines.map((text) =>
      isImport(text)
        ? text.replace(imported, (found, step: string | undefined) => (isMeant(step) ? stemOf(to) : found))
        : text.replace(mentioned, () => to),
    );
  };
  return new Map(worthChanging(sources).map((source) => [source.path, renamedIn(source)]));
}
