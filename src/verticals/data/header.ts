// Finds the row that names the columns. A row above it is left out only if it cannot be the header itself.

import { type Cell, filledIn, firstTextOf, isFilled, named, type Row, textOf } from "./grid.js";
import { isMissing, kindOf } from "./values.js";

/** A name that SQL takes as it is, in quotes. */
export const identifier = (text: string) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");

const isYear = (cell: Cell | undefined) => /^(?:19|20)\d\d$/.test(textOf(cell));
/** Years are left aside, since they often name columns. */
const hasValues = (row: Row) => row.cells.some((cell) => kindOf(cell) && !isYear(cell));
const most = <Item>(items: readonly Item[], test: (item: Item) => unknown) =>
  items.filter(test).length > items.length / 2;

/** The cells of a column that have something to say. */
const cellsAt = (rows: readonly Row[], column: number) =>
  rows.map(({ cells }) => cells[column]).filter((cell) => !isMissing(cell));

/** The columns in which a row has words, and the rows below it have numbers or dates. */
export const labelsIn = (row: Row, below: readonly Row[]): number[] =>
  [...row.cells.keys()].filter(
    (column) =>
      !isMissing(row.cells[column]) && !kindOf(row.cells[column]) && most(cellsAt(below, column), kindOf),
  );

const eitherOf = (first: Row, second: Row) =>
  new Error(
    `${named(first)} or ${named(second).replace("R", "r")} could be the header. Set headerRow to ${first.number} or ${second.number}.`,
  );

/** The position of the header among the first rows. */
export function headerAt(rows: readonly Row[]): number {
  const first = firstAfterTitles(rows);
  const at = laterHeader(rows, first) ?? first;
  const [header, below] = [rows[at] as Row, rows.slice(at + 1)];
  if (looksLikeRecord(header, below))
    throw new Error(
      `${named(header)} could be the header or a record. Set headerRow to the row that names the columns, or to "none".`,
    );
  return at;
}

/** Passes over titles, comments and facts such as "Exported:, Monday". */
function firstAfterTitles(rows: readonly Row[]): number {
  const isTitle = (row: Row, index: number) => {
    const next = rows[index + 1];
    if (filledIn(row) === 2 && firstTextOf(row).endsWith(":"))
      return next && !row.cells.filter(isFilled).every((cell) => textOf(cell).endsWith(":"));
    if (
      firstTextOf(row).startsWith("#") &&
      next &&
      !hasValues(next) &&
      row.cells.length !== next.cells.length
    )
      return true;
    if (
      firstTextOf(row).startsWith("# ") &&
      next &&
      !hasValues(next) &&
      labelsIn(next, rows.slice(index + 2)).length
    )
      return true;
    // A header that leaves its first column unnamed has one cell too.
    const namesSecond =
      row.cells.length === 2 && row.cells[0] === null && next && !next.followsGap && hasValues(next);
    return filledIn(row) < 2 && !namesSecond;
  };
  const first = rows.findIndex((row, index) => !isTitle(row, index));
  const [top, second, third] = rows as [Row, Row?, Row?];
  if (first < 0) {
    // In a table of one column, only an empty row sets a title apart.
    if (!second?.followsGap || !third || third.followsGap || hasValues(second)) return 0;
    if (labelsIn(second, rows.slice(2)).length) return 1;
    throw eitherOf(top, second);
  }
  const [title, row, below] = [rows[first - 1], rows[first] as Row, rows.slice(first + 1)];
  if (!title || row.followsGap || filledIn(title) > 1 || filledIn(row) > 2) return first;
  // This could also be a table with one name, and a remark beside a record.
  const isPlain = labelsIn(row, below).length > 0 || /^#/.test(firstTextOf(title));
  if (!isPlain && !hasValues(row)) throw eitherOf(title, row);
  return first;
}

/** A row below `first` that names the columns better, as under the names of groups or a title of several cells. */
function laterHeader(rows: readonly Row[], first: number): number | undefined {
  const top = rows[first] as Row;
  const rival = rivalOf(rows, first);
  for (let index = first + 1; index < rows.length - 1; index++) {
    const [row, below] = [rows[index] as Row, rows.slice(index + 1)];
    const width = Math.max(...below.map(({ cells }) => cells.length));
    const used = [...Array(width).keys()].filter((column) =>
      most(below, ({ cells }) => isFilled(cells[column])),
    );
    const lacking = (other: Row) => used.filter((column) => !isFilled(other.cells[column]));
    const isSetApart = Boolean(row.followsGap) && !below[0]?.followsGap;
    const labels = labelsIn(row, below);
    const between = rows.slice(first + 1, index);
    // Once a record has gone by, only a list of facts, one to a row, can still be above the header.
    const areFacts = [top, ...between].every((other) => filledIn(other) <= 2);
    if (between.some((other) => !lacking(other).length) && !(areFacts && hasValues(top))) break;
    if (hasValues(row) || filledIn(row) < 2) continue;

    const gained = lacking(top).filter((column) => !isMissing(row.cells[column]));
    const namesValues = gained.some((column) => most(cellsAt(below, column), kindOf));
    // A header often leaves its first column unnamed, so that one shows nothing.
    const isWider = gained.some((column) => column > 0);
    if ((namesValues || (isSetApart && isWider)) && (!rival || rival === row)) return index;
    if (labels.length && looksLikeRecord(top, below)) return index;
    if (labels.length && hasValues(top) && isSetApart) return index;
    const isAllWords = !below.some(hasValues);
    if (isWider ? labels.length || (isAllWords && !lacking(row).length) : labels.length && isSetApart)
      throw eitherOf(top, rival ?? row);
  }
  if (rival) throw eitherOf(top, rival);
  return undefined;
}

/** A row further down that reads like a header: only words lie above it, and its own stand over values. */
function rivalOf(rows: readonly Row[], first: number): Row | undefined {
  const at = rows.findIndex((row, index) => index > first && row.cells.some(kindOf)) - 1;
  const row = rows[at];
  if (!row || at < first + 2) return undefined;
  const labels = new Set(labelsIn(row, rows.slice(at + 1)).map((column) => row.cells[column]));
  return labels.size > (row.followsGap ? 0 : 1) ? row : undefined;
}

/** Whether a cell of the row is of the same kind as those below it. A run of years names columns. */
function looksLikeRecord({ cells }: Row, below: readonly Row[]): boolean {
  const hasYears = cells.filter(isYear).length > 1;
  if (!below.length) return cells.some((cell) => kindOf(cell) && !isYear(cell));
  return cells.some((cell, column) => {
    const kind = kindOf(cell);
    if (!kind) return false;
    return most(cellsAt(below, column), (other) =>
      hasYears && isYear(cell) ? isYear(other) : kindOf(other) === kind,
    );
  });
}

/** A distinct name for each column. `groups` is the row just above the header, which tells equal names apart. */
export function namesOf(
  header: readonly Cell[],
  columns: readonly number[],
  groups: readonly Cell[],
): string[] {
  const own = columns.map((column) => identifier(textOf(header[column])));
  const names = new Set<string>();
  for (const [index, column] of columns.entries()) {
    const word = own[index] as string;
    const isShared = own.indexOf(word) !== own.lastIndexOf(word);
    const group = word ? isShared && groups.slice(0, column + 1).findLast(isFilled) : groups[column];
    let name = identifier(`${textOf(group || null)} ${word}`) || `column_${column + 1}`;
    while (names.has(name)) name += `_${column + 1}`;
    names.add(name);
  }
  return [...names];
}
