// Tells the records under a header from its repeats, units, totals and footnotes.

import { type Cell, filledIn, firstTextOf, named, ROWS_TO_JUDGE_BY, type Row, textOf } from "./grid.js";
import { identifier, labelsIn } from "./header.js";
import type { TableOptions } from "./options.js";
import { isCalledTotal, totalsIn } from "./totals.js";
import { isMissing, kindOf, unitsIn } from "./values.js";

const BRACKETED = /^[([].*[)\]]$/;
const MEASURE = /^(?:[kcm]?m[²³23]?|[km]?g|t|m?l|m?s|min|h|°[CF]|[kM]?Wh?|k?Pa|m\/s|km\/h|pcs|lbs?|ft|mi)$/;
const SOURCE = /^(?:©|# |(?:sources?|quelle|fuente|fonte|kilde|källa|bron) ?:)/i;
const REMARK = /^(?:[*†#]|(?:notes?|hinweis) ?:)/i;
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
    refuseRemarks(rows, isOpen);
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

/** Whether the first row has only units over columns of numbers, and remarks in brackets. */
function isUnits([first, ...rest]: readonly Row[]): boolean {
  if (!first || first.cells.some(kindOf)) return false;
  const labels = labelsIn(first, rest);
  const isUnit = (cell: Cell) => MEASURE.test(textOf(cell)) || unitsIn(cell)[0] === cell;
  const fits = (cell: Cell, column: number) =>
    isMissing(cell) || BRACKETED.test(textOf(cell)) || (labels.includes(column) && isUnit(cell));
  return labels.length > 0 && first.cells.every(fits);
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

/** Several last rows with gaps, and with words where the records have values, may be remarks that spread over cells. */
function refuseRemarks(rows: readonly Row[], isOpen: (row: Row) => boolean): void {
  const end = rows.findLastIndex((row) => row.cells.some(kindOf) || !isOpen(row)) + 1;
  const [records, [first, ...rest]] = [rows.slice(Math.max(0, end - ROWS_TO_JUDGE_BY), end), rows.slice(end)];
  const last = records.at(-1);
  if (!last || !first || (!rest.length && !first.followsGap)) return;
  const tail = [first, ...rest];
  const isSpread = (row: Row) => filledIn(row) > 1 && labelsIn(row, records).length > 0;
  if (tail.every((row) => filledIn(row) < filledIn(last)) && tail.some(isSpread))
    throw new Error(
      `${named(first)} could begin remarks under the table, or be a record. Set lastRow to ${last.number}, or add ${tail.at(-1)?.number} to keep.`,
    );
}

/** The last rows, as far as each has one cell of words, in a table whose records have more. */
function tailOf(rows: readonly Row[]): Row[] {
  const end = rows.findLastIndex((row) => filledIn(row) !== 1 || row.cells.some(kindOf)) + 1;
  return rows.slice(0, end).some((row) => filledIn(row) > 1) ? rows.slice(end) : [];
}

/** A lone cell is a footnote if it is marked as one, or follows the total, and stands apart from the records. */
function footnotesIn(tail: readonly Row[], followsTotal: boolean, isOpen: (row: Row) => boolean): Row[] {
  let isApart = followsTotal;
  return tail.filter(isOpen).filter((row) => {
    const text = firstTextOf(row);
    isApart ||= Boolean(row.followsGap) || SOURCE.test(text);
    const isMarked = [SOURCE, REMARK, EXPORT_LINE].some((mark) => mark.test(text));
    if (!isApart && !isMarked) return false;
    if (isApart && (isMarked || followsTotal)) return true;
    throw inDoubt(row, "a footnote");
  });
}
