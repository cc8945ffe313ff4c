// A file's cells as they were written, before anything is known about the table in them.

/** A workbook's number whose format says something about it. */
export interface Figure {
  /** A percentage is in percent, as it is shown. */
  value: number;
  shown: string;
}

export type Cell = string | number | Figure | null;

export interface Row {
  cells: Cell[];
  /** From 1: the line of a text file, the row of a sheet, or the position of a JSON record. */
  number: number;
  /** Whether an empty row lies above it. */
  followsGap?: boolean;
  /** Whether a formula in it sums or averages its own column. */
  hasSum?: boolean;
  /** The columns whose formulas have no stored result. */
  uncalculated?: number[];
}

/** A cell that is merged over several rows. */
export interface Merge {
  column: number;
  firstRow: number;
  lastRow: number;
}

export interface Grid {
  /** Those that are not empty. */
  rows: Row[];
  /** The names of the columns, if the format has a place for them. */
  names?: string[];
  sheet?: string;
  merges?: Merge[];
  notes: string[];
}

export interface LeftOut {
  row: number;
  why: string;
  /** How the row begins. */
  text: string;
}

/** How many of the first rows show the separator and the header. */
export const ROWS_TO_JUDGE_BY = 50;
const MAX_NAMED = 10;

export const tidy = (text: string): string | null =>
  text
    .replace(/[\u00a0\u202f]/g, " ")
    .replace(/[\u200b\ufeff]/g, "")
    .trim()
    .normalize() || null;

export const textOf = (cell: Cell | undefined): string =>
  cell === null || cell === undefined ? "" : typeof cell === "object" ? cell.shown : `${cell}`;

export const isFilled = (cell: Cell | undefined) => cell !== null && cell !== undefined;
export const filledIn = (row: Row) => row.cells.filter(isFilled).length;
export const firstTextOf = (row: Row) => textOf(row.cells.find(isFilled));
export const excerptOf = (row: Row) => row.cells.filter(isFilled).map(textOf).join(", ").slice(0, 60);

/** A row as a message names it. */
export const named = (row: Row) => `Row ${row.number} ("${excerptOf(row)}")`;

/** The first few items, and how many follow. */
export const someOf = (items: readonly (string | number)[]) =>
  items.slice(0, MAX_NAMED).join(", ") +
  (items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : "");

/** Drops the empty rows, and marks where they were. Where every other row is empty, they set nothing apart. */
export function withoutEmpty(all: readonly Row[]): Row[] {
  const isEmpty = all.map((row) => !filledIn(row) && !row.uncalculated);
  for (const [index, row] of all.entries()) row.followsGap = isEmpty[index - 1] ?? false;
  const rows = all.filter((_, index) => !isEmpty[index]);
  if (rows.length > 2 && rows.slice(1).every((row) => row.followsGap))
    for (const row of rows) row.followsGap = false;
  return rows;
}
