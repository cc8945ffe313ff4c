import { shorten } from "../../../src/tools/excerpt.js";

// Everything that the command prints goes through `printable`, so no text can become an escape sequence.

const STYLES = { bold: 1, dim: 2, italic: 3, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof STYLES;

/** Control characters other than tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

let unfinished: NodeJS.WriteStream | undefined;
let showsStatus = false;
let noteElsewhere: typeof note | undefined;

export function redirectNotes(to: typeof note): void {
  noteElsewhere = to;
}

/** Spells out what a terminal would obey. The spelling is JSON's, so JSON keeps its meaning. */
export function printable(text: string): string {
  const spell = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, spell);
}

export function oneLine(text: string, maxChars: number): string {
  return shorten(
    text
      .slice(0, 20 * maxChars)
      .replace(/\s+/g, " ")
      .trim(),
    maxChars,
  );
}

export function canDraw(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== "dumb";
}

/** Styles text that is printable already. */
export function paint(text: string, style: Style | undefined): string {
  if (!text || !style || process.env.NO_COLOR) return text;
  return `\x1b[${STYLES[style]}m${text}\x1b[${style === "italic" ? 23 : STYLES[style] < 30 ? 22 : 39}m`;
}

/** Writes a piece of a line. Text for the other stream starts on a new one. */
export function write(stream: NodeJS.WriteStream, text: string, style?: Style): void {
  if (!text) return;
  clearStatus();
  if (unfinished !== stream) endLine();
  stream.write(paint(printable(text), canDraw(stream) ? style : undefined));
  unfinished = text.endsWith("\n") ? undefined : stream;
}

export function endLine(): void {
  clearStatus();
  unfinished?.write("\n");
  unfinished = undefined;
}

/** Moves past the "^C" that a terminal echoes. */
export function endEchoedLine(): void {
  if (process.stderr.isTTY) unfinished ??= process.stderr;
}

/** A line of the command's result, on stdout. */
export function print(line: string, style?: Style): void {
  endLine();
  write(process.stdout, `${line}\n`, style);
}

/** A line about the work, on stderr. */
export function note(line: string, style?: Style): void {
  if (noteElsewhere) {
    noteElsewhere(line, style);
    return;
  }
  endLine();
  write(process.stderr, `${line}\n`, style);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

export function printTable(rows: readonly (readonly string[])[]): void {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  for (const row of rows)
    print(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
}

/** Shows a line until the next output replaces it. Returns false where that cannot be drawn. */
export function status(line: string): boolean {
  if (!canDraw(process.stderr)) return false;
  endLine();
  process.stderr.write(printable(line).slice(0, (process.stderr.columns || 80) - 1));
  showsStatus = true;
  return true;
}

function clearStatus(): void {
  if (showsStatus) process.stderr.write("\r\x1b[K");
  showsStatus = false;
}

/** Resolves once all output has left the process. */
export async function flush(): Promise<void> {
  endLine();
  for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write("", done));
}
