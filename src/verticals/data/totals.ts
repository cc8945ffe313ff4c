// Tells rows of totals from records. A word only suggests one, since a company is called Total: its numbers decide.

import { type Cell, DECIMAL_MARKS, numberIn } from "./columns.js";

const MEANS = "average|avg|mean|durchschnitt|mittelwert|moyenne|promedio";
const WORDS = /* @__PURE__ */ [
  "(?:sub-?|sous-)?tota(?:ls?|le|al|lt|ux)|sum|summ?a|somme|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|(?:gesamt)?ergebnis",
  "razem|yhteensä|toplam|итого|всего|[合小总總][計计]|합계",
  MEANS,
].join("|");
const HAS_WORD = /* @__PURE__ */ new RegExp(`(?<!\\p{L})(?:${WORDS})(?!\\p{L})`, "iu");
const IS_WORD = /* @__PURE__ */ new RegExp(`^(?:grand )?(?:${WORDS})(?: g[eé]n[eé]ral)? ?:?$`, "iu");
const HAS_MEAN = /* @__PURE__ */ new RegExp(MEANS, "i");
/** How many earlier subtotals a total may reach back over, unless it covers all rows. */
const MAX_GROUPS = 50;

type Row = readonly Cell[];

interface Line {
  row: Row;
  /** 0 for a cell that holds none. */
  numbers: number[];
}

/** The sums of each column, over the first `count` records. */
interface Tally {
  count: number;
  sums: number[];
}

const matches = (row: Row, words: RegExp) => row.some((cell) => typeof cell === "string" && words.test(cell));
const filledIn = (row: Row) => row.filter((cell) => cell !== null).length;

export const mentionsTotal = (row: Row) => matches(row, HAS_WORD);
export const isCalledTotal = (row: Row) => matches(row, IS_WORD);

/** The rows that sum or average the records above them, or those below. */
export function totalsIn(rows: readonly Row[]): Set<Row> {
  const suspects = new Set(rows.filter(mentionsTotal));
  const [before, last] = rows.slice(-2);
  if (rows.length > 2 && before && last && filledIn(last) < filledIn(before)) suspects.add(last);
  if (!suspects.size) return suspects;

  const totals = new Set<Row>();
  // A workbook that no spreadsheet program has saved holds no results of its formulas.
  if (before && last && isCalledTotal(last) && filledIn(last) === 1 && filledIn(before) > 1) totals.add(last);
  // Under the wrong mark, a row would be judged by its whole numbers alone.
  const cells = [...suspects].flat();
  const counts = DECIMAL_MARKS.map((mark) => cells.filter((cell) => numberIn(cell, mark)).length);
  for (const mark of DECIMAL_MARKS.filter((_, index) => counts[index] === Math.max(...counts))) {
    const lines = rows.map((row) => ({ row, numbers: row.map((cell) => numberIn(cell, mark) ?? 0) }));
    addTotals(lines, suspects, totals);
    addTotals(lines.reverse(), suspects, totals);
  }
  // If most do not add up, the word names a kind of record, and the others fit by chance.
  const misfits = [...suspects].filter((row) => !totals.has(row) && isCalledTotal(row));
  return misfits.length > totals.size ? new Set() : totals;
}

/** Finds the suspects that stand for all records before them, or for those since an earlier total. */
function addTotals(lines: readonly Line[], suspects: ReadonlySet<Row>, totals: Set<Row>): void {
  const tally: Tally = { count: 0, sums: [] };
  const starts: Tally[] = [{ count: 0, sums: [] }];
  let record: Row = [];
  for (const line of lines) {
    const { row, numbers } = line;
    if (suspects.has(row) && isTotal(line, record, starts, tally)) totals.add(row);
    if (totals.has(row)) {
      if (starts.push({ ...tally, sums: [...tally.sums] }) > MAX_GROUPS) starts.splice(1, 1);
      continue;
    }
    record = row;
    tally.count++;
    for (const [column, value] of numbers.entries()) tally.sums[column] = (tally.sums[column] ?? 0) + value;
  }
}

/** `record` is the nearest one before the line. */
function isTotal({ row, numbers }: Line, record: Row, starts: readonly Tally[], now: Tally): boolean {
  // A column of years or prices does not add up, so one that does is enough where the row looks the part.
  const looksIt = isCalledTotal(row) || (mentionsTotal(row) && filledIn(row) < filledIn(record));
  const isMean = matches(row, HAS_MEAN);
  const columns = [...numbers.keys()].filter((column) => numbers[column]);
  return starts.some((start) => {
    const count = now.count - start.count;
    const fitting = columns.filter((column) => {
      const sum = (now.sums[column] ?? 0) - (start.sums[column] ?? 0);
      return isAbout(numbers[column] as number, isMean ? sum / count : sum, count);
    });
    return fitting.length > 0 && (looksIt || (count > 1 && fitting.length === columns.length));
  });
}

/** Each of the `count` figures may have been rounded for show, to as many decimals as `shown` has. */
function isAbout(shown: number, exact: number, count: number): boolean {
  const off = Math.abs(shown - exact) - Math.abs(shown) * 1e-9;
  return off <= Math.abs(shown) / 200 && off <= count * 10 ** -(`${shown}`.split(".")[1]?.length ?? 0);
}
