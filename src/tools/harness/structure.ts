// What a line defines and lies within, from indentation and headings alone, so that it holds for any language.

const NAME = String.raw`[\p{L}_$][\p{L}\p{N}_$]*`;
const MODIFIERS = "export|default|pub|public|private|protected|static|async|final|abstract|get|set";
const DECLARERS = String.raw`function\*?|def|class|func(?: \([^)]*\))?|fn|type|interface|struct|enum|const|let|var|val`;
const CONTROLS = "if|for|while|switch|catch|else|try|except|finally|default|return|function";
const DEFINITION = /* @__PURE__ */ new RegExp(
  String.raw`^\s*(?:- )?(?:(?:${MODIFIERS})\s+)*(?:(?:${DECLARERS})\s+(${NAME})|(?!(?:${CONTROLS})\b)(?:(?:${NAME}\.)*(${NAME})\s*(?::=|=(?![=>])|\([^()]*\)\s*\{\s*$)|["']?([\w$@/.-]+)["']?\s*:(?!:|//)))`,
  "u",
);
const COMMENT = /^\s*(?:\/\/|\/\*|\*(?:\s|\/|$)|#(?!include|define)|--\s)/;
const PROSE = /\.(?:md|mdx|markdown|rst|txt|adoc)$|(?:^|\/)[A-Z_-]+$/;

export const isProse = (path: string) => PROSE.test(path);
export const isComment = (text: string) => COMMENT.test(text);
export const isImport = (text: string) =>
  /^\s*(?:import|from|use|#include)\s|\b(?:require|import)\(|\bfrom ["']/.test(text);
/** Whether a line that has a name defines it, and does not only pass it on, as `exports.parse = parse` does. */
export const isOwnDefinition = (text: string) => !isImport(text) && !/\b(\w+) = \1;?$/.test(text);
/** Whether a line gives a name a plain value, as a setting or a constant does. */
export const hasValue = (text: string) => /[^=!<>][:=]\s*\(?(?:-?\d|["'`]|(?:true|false)\b)/i.test(text);
/** Whether a line begins a function or a type. */
export const opensCode = (text: string) =>
  /\b(?:function|def|class|func|fn|type|struct|interface)\s|=>/.test(text);
export const indentOf = (text: string) => text.length - text.trimStart().length;

export function nameDefinedBy(text: string): string | undefined {
  return DEFINITION.exec(text)?.slice(1).find(Boolean);
}

/** The title, if this line is a heading or begins a section of settings. */
export function headingAt(path: string, lines: readonly string[], at: number): string | undefined {
  const text = lines[at] ?? "";
  if (!isProse(path))
    return /\.(?:toml|ini|cfg)$/.test(path) ? /^\[+([^\]]+)\]+\s*$/.exec(text)?.[1] : undefined;
  return /^#{1,6}\s+(.+)/.exec(text)?.[1] ?? (isRule(lines[at + 1] ?? "") && text.trim() ? text : undefined);
}

/** A line of one repeated mark, such as the one under a heading. */
export const isRule = (text: string) => /^([=~^*-])\1{2,}\s*$/.test(text);

/** For each line, the heading above it, and the names of the definitions or keys that it lies within. */
export function scopesOf(path: string, lines: readonly string[]): string[][] {
  const open: { indent: number; name?: string }[] = [];
  let heading: string[] = [];
  return lines.map((text, at) => {
    const name = headingAt(path, lines, at);
    if (name) heading = [name];
    if (!text.trim() || isProse(path)) return heading;
    const indent = indentOf(text);
    while ((open.at(-1)?.indent ?? -1) >= indent + Number(goesOn(text))) open.pop();
    const scope = [...heading, ...open.flatMap(({ name }) => name ?? [])];
    if (!goesOn(text)) open.push({ indent, name: nameDefinedBy(text) });
    return scope;
  });
}

/** A line such as `) -> str:` or `} else {`, which closes one part of a block and opens the next. */
const goesOn = (text: string) => /^\s*[)\]}].*[:{]\s*$|^\s*\{\s*$/.test(text);

/** The index after the last line of the block that begins at `start`. */
export function blockEnd(lines: readonly string[], start: number): number {
  const indent = indentOf(lines[start] ?? "");
  let end = start + 1;
  for (let at = end; at < lines.length; at++) {
    const text = lines[at] as string;
    if (!text.trim()) continue;
    if (indentOf(text) > indent || (indentOf(text) === indent && goesOn(text))) end = at + 1;
    else return indentOf(text) === indent && /^\s*(?:[)\]}]|end\b)/.test(text) ? at + 1 : end;
  }
  return end;
}

/** For each line, whether it is a comment or lies in one of Python's docstrings. */
export function remarksIn(path: string, lines: readonly string[]): boolean[] {
  let isOpen = false;
  return lines.map((text) => {
    if (isProse(path)) return false;
    const wasOpen = isOpen;
    const marks = path.endsWith(".py") ? (text.match(/"""/g)?.length ?? 0) : 0;
    if (marks % 2) isOpen = !isOpen;
    return wasOpen || isComment(text) || (marks > 0 && /^\s*r?"""/.test(text));
  });
}
