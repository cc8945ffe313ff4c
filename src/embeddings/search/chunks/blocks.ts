// The structure of a text: its paragraphs and headings, or the declarations of a program.
import type { Range } from "./prose.js";

/** A paragraph, a heading, a fenced block or a declaration. Together the blocks of a text hold all of it. */
export interface Block extends Range {
  /** Set if it should not be cut. */
  isCode?: boolean;
  heading?: { level: number; text: string };
}

interface Line {
  from: number;
  text: string;
}

/** A line that goes on with what came before it, although it is not indented. */
const CONTINUES = /^\s*(?:[)\]{}]|(?:end|fi|done|esac|else|elif|except|finally|catch|rescue|where)\b)/;
/** A comment, a decorator or an attribute, which belongs to the line after it. */
const LEADS_IN = /^\s*(?:\/\/|\/?\*|#|@|--|;|\[\w|template\b)/;

function linesOf(text: string, { from, to }: Range): Line[] {
  return Array.from(text.slice(from, to).matchAll(/[^\n]*\n|[^\n]+/g), (match) => ({
    from: from + match.index,
    text: match[0].trimEnd(),
  }));
}

/** Gives each block the end at which the next begins. */
function closed(starts: readonly Omit<Block, "to">[], { from, to }: Range): Block[] {
  return starts.map((block, index) => ({
    ...block,
    from: index ? block.from : from,
    to: starts[index + 1]?.from ?? to,
  }));
}

/** Front matter or a comment is looked for within this many characters. */
const MAX_ASIDE = 5000;

/** Where the front matter or the comment that this line begins ends, or else 0. A "#" in those is no heading. */
function endOfAside(text: string, from: number, line: string): number {
  const isFrontMatter = !from && /^(?:---|\+\+\+)$/.test(line);
  const isComment = /^ {0,3}<!--/.test(line) && !line.includes("-->");
  const at =
    isFrontMatter || isComment
      ? text.slice(from, from + MAX_ASIDE).indexOf(isComment ? "-->" : `\n${line}`)
      : -1;
  return at < 0 ? 0 : from + at + 2;
}

/** Of Markdown or plain text. */
export function proseBlocks(text: string, range: Range): Block[] {
  const starts: Omit<Block, "to">[] = [];
  let fence: string | undefined;
  /** Whether the latest block can take more lines, and how many it has. */
  let open: { lines: number; first: string } | undefined;
  let afterBlank = false;

  let asideEnd = 0;

  for (const { from, text: line } of linesOf(text, range)) {
    if (from < asideEnd) continue;
    asideEnd = fence ? 0 : endOfAside(text, from, line);
    if (asideEnd) {
      starts.push({ from });
      open = undefined;
      continue;
    }
    const marks = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (fence) {
      if (marks?.startsWith(fence) && line.trim() === marks) fence = undefined;
      continue;
    }
    const [, hashes, title] = /^ {0,3}(#{1,6})[ \t]+(\S.*)/.exec(line) ?? [];
    const isUnderline = open?.lines === 1 && !afterBlank && /^(?:={3,}|-{3,})$/.test(line);
    if (marks || hashes) {
      starts.push(
        hashes ? { from, heading: { level: hashes.length, text: title as string } } : { from, isCode: true },
      );
      [fence, open] = [marks, undefined];
    } else if (isUnderline && open) {
      Object.assign(starts.at(-1) as Block, {
        heading: { level: line[0] === "=" ? 1 : 2, text: open.first },
      });
      open = undefined;
    } else if (line && open && (!afterBlank || /^\s/.test(line) || /^[)\]}]/.test(line))) open.lines++;
    else if (line) {
      // A function with no fence around it is still one.
      starts.push({ from, isCode: /\{$|^(?:async )?def .*:$/.test(line) });
      open = { lines: 1, first: line };
    }
    afterBlank = !line;
  }
  return closed(starts, range);
}

/** Of a program: each line of the least indentation begins a block, with the comments before it. */
export function codeBlocks(text: string, range: Range): Block[] {
  const lines = linesOf(text, range);
  const indentOf = (line: Line) => line.text.length - line.text.trimStart().length;
  const opening = lines.filter((line) => line.text && !CONTINUES.test(line.text));
  const least = opening.reduce((indent, line) => Math.min(indent, indentOf(line)), Infinity);
  const isLedInto = (before: Line | undefined) =>
    !!before && LEADS_IN.test(before.text) && indentOf(before) <= least + 1;
  const starts = lines.filter(
    (line, index) =>
      line.text && indentOf(line) === least && !CONTINUES.test(line.text) && !isLedInto(lines[index - 1]),
  );
  return closed(
    (starts.length ? starts : [range]).map(({ from }) => ({ from, isCode: true })),
    range,
  );
}

/** The line that opens a declaration, past its comments, and where the lines after that begin. */
export function openingOf(text: string, block: Range): { line: string; end: number } | undefined {
  const lines = linesOf(text, block);
  const index = lines.findIndex((line) => line.text && !LEADS_IN.test(line.text));
  const next = index < 0 ? undefined : lines[index + 1];
  return next && { line: (lines[index] as Line).text.trim(), end: next.from };
}
