import { type Cell, type ColumnType, type Hints, isValue, readColumns } from "./columns.js";
import { cellsOf, ROWS_TO_JUDGE_BY } from "./formats.js";
import { isCalledTotal, mentionsTotal, totalsIn } from "./totals.js";

const MAX_COLUMNS = 500;
const MAX_ROWS_NAMED = 10;
/** Such as "Source: our books". */
const PROSE = /^\*|: |(?: \S+){4}/;

export interface Table {
  columns: { name: string; type: ColumnType }[];
  rows: Cell[][];
  /** What was left out or kept as text, and why. */
  notes: string[];
}

/** A name that SQL takes as it is, in quotes. */
export const identifier = (text: string) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");

interface Row {
  cells: Cell[];
  /** From 1, counting empty rows. */
  number: number;
}

export async function readTable(
  path: string,
  bytes: Uint8Array,
  options: Hints & { sheet?: string } = {},
): Promise<Table> {
  const all = (await cellsOf(path, bytes, options.sheet))
    .map((cells, index) => ({ cells, number: index + 1 }))
    .filter(filled);
  const start = headerAt(all.slice(0, ROWS_TO_JUDGE_BY));
  const header = all[start]?.cells;
  if (!header) throw new Error("It has no rows.");
  if (header.length > MAX_COLUMNS) throw new Error(`It has over ${MAX_COLUMNS} columns.`);
  if (header.every((cell) => cell === null || holdsValue(cell)))
    throw new Error("Its first row holds values. Add a row of column names.");

  const notes = start ? [`${start} row${start > 1 ? "s" : ""} above the header left out.`] : [];
  const below = all.slice(start + 1).filter(({ cells }) => `${cells}` !== `${header}`);
  const body = recordsIn(below, notes);
  const overlong = body.find(({ cells }) => cells.slice(header.length).some((cell) => cell !== null));
  if (overlong)
    throw new Error(
      `Row ${overlong.number} has more cells than the header. A separator in a value needs quotes.`,
    );
  const stray = header.find((cell) => /^-?[\d.,]+$/.test(`${cell}`) && !/^(?:19|20)\d\d$/.test(`${cell}`));
  if (stray !== undefined)
    notes.push(`A column is named "${stray}". If that row is a record, add a row of column names above it.`);

  const kept = [...header.keys()].filter(
    (index) => header[index] !== null || body.some(({ cells }) => (cells[index] ?? null) !== null),
  );
  const names: string[] = [];
  for (const index of kept) {
    const name = identifier(`${header[index] ?? ""}`) || `column_${index + 1}`;
    names.push(names.includes(name) ? `${name}_${index + 1}` : name);
  }
  const columns = readColumns(
    names,
    kept.map((index) => body.map(({ cells }) => cells[index] ?? null)),
    options,
  );
  return {
    columns: columns.map(({ type }, index) => ({ name: names[index] as string, type })),
    rows: body.map((_, row) => columns.map(({ values }) => values[row] ?? null)),
    notes: [...notes, ...columns.flatMap(({ note }) => note ?? [])],
  };
}

const filled = ({ cells }: Row) => cells.filter((cell) => cell !== null).length;
const firstCellOf = ({ cells }: Row) => `${cells.find((cell) => cell !== null)}`;
const holdsValue = (cell: Cell | undefined) => isValue(`${cell}`);
const followsGap = (rows: readonly Row[], index: number) =>
  (rows[index]?.number ?? 0) > (rows[index - 1]?.number ?? Infinity) + 1;

/** For a row with no number or date: its cells that stand over columns that have nothing else, by position. */
function labelsIn({ cells }: Row, below: readonly Row[]): number[] {
  if (cells.some(holdsValue) || below.length < 2) return [];
  return [...cells.keys()].filter(
    (index) => cells[index] !== null && below.every((row) => holdsValue(row.cells[index])),
  );
}

/** The position of the header among the first rows. */
function headerAt(rows: readonly Row[]): number {
  const widest = Math.max(0, ...rows.map(filled));
  // A title or a note above the header fills few of the columns.
  const first = rows.findIndex((row) => filled(row) > widest / 2);
  // One that fills more, such as the names of groups of columns, is narrower than the header or set apart from it.
  const later = rows.findIndex((row, index) => {
    const above = rows.slice(first, index).filter((other) => !firstCellOf(other).endsWith(":"));
    const labels = index > first ? labelsIn(row, rows.slice(index + 1)) : [];
    const isRecord = (other: Row) =>
      other !== rows[first] && labels.some((column) => holdsValue(other.cells[column]));
    if (!labels.length || above.some(isRecord)) return false;
    const margin = followsGap(rows, index) && !followsGap(rows, index + 1) ? 0 : 1;
    return above.every((other) => filled(row) >= filled(other) + margin);
  });
  return Math.max(first, later);
}

/** The rows under the header, less units, totals and footnotes. Adds what it left out to `notes`. */
function recordsIn(below: readonly Row[], notes: string[]): Row[] {
  const rows = [...below];
  const leaveOut = (what: string, gone: readonly Row[]) => {
    const numbers = gone.slice(0, MAX_ROWS_NAMED).map(({ number }) => number);
    const more = gone.length > numbers.length ? ` and ${gone.length - numbers.length} more` : "";
    if (gone.length)
      notes.push(`Row${gone.length > 1 ? "s" : ""} ${numbers.join(", ")}${more}, of ${what}, left out.`);
  };

  const end = rows.findLastIndex((row) => filled(row) > 1 || !PROSE.test(firstCellOf(row))) + 1;
  const last = rows[end - 1];
  if (last && filled(last) > 1 && (followsGap(rows, end) || mentionsTotal(last.cells)))
    leaveOut("footnotes", rows.splice(end));

  const totals = totalsIn(rows.map(({ cells }) => cells));
  leaveOut(
    "totals",
    rows.filter(({ cells }) => totals.has(cells)),
  );
  const records = rows.filter(({ cells }) => !totals.has(cells));
  const doubtful = records.find(({ cells }) => isCalledTotal(cells));
  if (doubtful)
    notes.push(`Row ${doubtful.number} is called a total, but is kept, since it does not add up.`);

  const [first, ...rest] = records.slice(0, ROWS_TO_JUDGE_BY);
  if (first && labelsIn(first, rest).length === filled(first)) leaveOut("units", records.splice(0, 1));
  return records;
}
