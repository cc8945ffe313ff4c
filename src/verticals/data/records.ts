// Tells the records under a header from its repeats, units, totals and footnotes.

import { filledIn, firstTextOf, named, ROWS_TO_JUDGE_BY, type Row, textOf } from "./grid.js";
import { identifier, labelsIn } from "./header.js";
import type { TableOptions } from "./options.js";
import { isCalledTotal, totalsIn } from "./totals.js";
import { kindOf, unitsIn } from "./values.js";

const MEASURE =
  /^[([].*[)\]]$|^(?:[kcm]?m[²³23]?|[km]?g|t|m?l|m?s|min|h|°[CF]|[kM]?Wh?|k?Pa|m\/s|km\/h|pcs|lbs?|ft|mi)$/;
const FOOTNOTE = /^(?:[*†#©]|(?:sources?|notes?|quelle|hinweis|fuente|fonte|kilde|källa|bron) ?:)/i;
const EXPORT_LINE =
  /^(?:\w+ )?(?:generated|exported|printed|created|updated|prepared)(?::| on | by | at | from | \d)|^end of |^\(?\d+ (?:rows?|records?)\b/i;

export interface Sorted {
  records: Row[];
  /** Why each of the other rows is none. */
  others: Map<Row, string>;
  notes: string[];
}

/** The refusal of a row that may or may not be a record. */
const inDoubt = (row: Row, what: string) =>
  new Error(`${named(row)} could be ${what} or a record. Add ${row.number} to skip or to keep.`);

export function sortRows(below: readonly Row[], header: Row | undefined, options: TableOptions): Sorted {
  const [keep, skip] = [new Set(options.keep), new Set(options.skip)];
  const others = new Map<Row, string>();
  let rows = [...below];
  const leaveOut = (why: string, gone: Iterable<Row>) => {
    for (const row of gone) if (!keep.has(row.number)) others.set(row, why);
    rows = rows.filter((row) => !others.has(row));
  };
  const isOpen = (row: Row) => !keep.has(row.number);

  const { lastRow = Infinity } = options;
  leaveOut(
    "skipped as asked",
    rows.filter(({ number }) => skip.has(number) || number > lastRow),
  );
  if (header) {
    if (filledIn(header) > 1)
      leaveOut(
        "the header again",
        rows.filter((row) => repeats(row, header)),
      );
    leaveOut("units", isUnits(rows.slice(0, ROWS_TO_JUDGE_BY)) ? rows.slice(0, 1) : []);
    refuseSecondTable(rows, isOpen);
  }
  const tail = header ? tailOf(rows) : [];
  const names = header?.cells.map((cell) => identifier(textOf(cell))) ?? [];
  const { totals, doubtful, notes } = totalsIn(rows.slice(0, rows.length - tail.length), names, isOpen);
  if (doubtful) throw inDoubt(doubtful, "a total");
  const followsTotal = totals.has(rows.at(-tail.length - 1) as Row);
  leaveOut("a total", totals);
  // A total has only its name where its formula has no result.
  const bare = tail.slice(0, 1).filter((row) => isCalledTotal(row) && isOpen(row));
  leaveOut("a total", bare);
  leaveOut("a footnote", footnotesIn(tail.slice(bare.length), followsTotal || bare.length > 0, isOpen));
  return { records: rows, others, notes };
}

const repeats = (row: Row, header: Row) =>
  row.cells.every((cell, column) => textOf(cell) === textOf(header.cells[column])) &&
  filledIn(row) === filledIn(header);

/** Whether the first row has only units, each over a column of numbers. */
function isUnits([first, ...rest]: readonly Row[]): boolean {
  if (!first || !filledIn(first) || labelsIn(first, rest).length !== filledIn(first)) return false;
  return first.cells.every(
    (cell) => cell === null || MEASURE.test(textOf(cell)) || unitsIn(cell)[0] === cell,
  );
}

/** Words after an empty row, where the rows above have only values, and more values below: another header. */
function refuseSecondTable(rows: readonly Row[], isOpen: (row: Row) => boolean): void {
  for (const [index, start] of rows.entries()) {
    if (!start.followsGap || !index) continue;
    const at = filledIn(start) === 1 ? index + 1 : index;
    const [row, next] = [rows[at], rows[at + 1]];
    if (!row || !next || !isOpen(row) || filledIn(row) < 2 || row.cells.some(kindOf)) continue;
    if (labelsIn(row, rows.slice(Math.max(0, index - ROWS_TO_JUDGE_BY), index)).length)
      throw new Error(
        `${named(row)} could be the header of a second table, or a record. Set lastRow to ${rows[index - 1]?.number}, set headerRow to ${row.number}, or add ${row.number} to keep.`,
      );
  }
}

/** The last rows, as far as each has one cell of words, in a table whose records have more. */
function tailOf(rows: readonly Row[]): Row[] {
  const end = rows.findLastIndex((row) => filledIn(row) !== 1 || row.cells.some(kindOf)) + 1;
  return rows.slice(0, end).some((row) => filledIn(row) > 1) ? rows.slice(end) : [];
}

/** A lone cell is a footnote if it is marked as one, or is a sentence that stands apart from the records. */
function footnotesIn(tail: readonly Row[], followsTotal: boolean, isOpen: (row: Row) => boolean): Row[] {
  let isApart = followsTotal;
  return tail.filter(isOpen).filter((row) => {
    const text = firstTextOf(row);
    isApart ||= Boolean(row.followsGap) || (FOOTNOTE.test(text) && !/^[*#]\S*$/.test(text));
    if (!isApart) return false;
    if (FOOTNOTE.test(text) || followsTotal || /^\S+ .* \S{4,}\.$/.test(text) || EXPORT_LINE.test(text))
      return true;
    throw inDoubt(row, "a footnote");
  });
}
