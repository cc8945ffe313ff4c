// Tells rows of totals from records. A word only suggests one, since a company is called Total, and a sum only
// suggests one, since 50 and 50 may be followed by 100. It takes both.

import { type Cell, filledIn, isFilled, named, type Row, textOf } from "./grid.js";
import { identifier } from "./header.js";
import { type DecimalMark, isMissing, kindOf, numberIn, timeIn } from "./values.js";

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

/** The sums of each column, over the first `count` records. */
interface Tally {
  count: number;
  sums: number[];
}

/** How well a row's numbers stand for a run of records. */
interface Fit {
  /** How many records the run has. */
  count: number;
  /** How many of its numbers add up, and whether that is all of them. */
  columns: number;
  isWhole: boolean;
  /** The nearest record of the run. */
  record: Row;
}

type Verdict = "total" | "doubtful" | "record";

const isWords = (cell: Cell | undefined) => !isMissing(cell) && !kindOf(cell);
const matches = (row: Row, words: RegExp) =>
  row.cells.some((cell) => typeof cell === "string" && words.test(cell));

export const isCalledTotal = (row: Row) => matches(row, IS_WORD);

/** The rows that sum or average the records above them or below, and the first of which that cannot be told. */
export function totalsIn(rows: readonly Row[], names: readonly string[], isOpen: (row: Row) => boolean) {
  const totals = new Set<Row>();
  const doubts = new Set<Row>();
  const suspects = new Set(
    rows.filter(
      (row, index) =>
        isOpen(row) && (row.hasSum || matches(row, HAS_WORD) || lacksName(row, rows[index - 1])),
    ),
  );
  const last = rows.at(-1);
  if (last && isOpen(last) && rows.length > 3) suspects.add(last);
  const notes: string[] = [];
  // A formula says what it is, even with no result.
  for (const row of suspects)
    if (row.hasSum && (matches(row, HAS_WORD) || !row.cells.some(isWords))) totals.add(row);

  // Under the wrong mark, a row would be judged by its whole numbers alone.
  const marks = ["point", "comma"] as const;
  const cells = [...suspects].flatMap((row) => row.cells);
  const counts = marks.map((mark) => cells.filter((cell) => numberIn(cell, mark)).length);
  const judge = (row: Row, fit: Fit, isUpward: boolean) => {
    const verdict =
      isUpward && !matches(row, HAS_WORD) ? "record" : verdictOn(row, fit, names, totals.size > 0);
    if (verdict === "doubtful") doubts.add(row);
    if (verdict === "total") totals.add(row);
    if (verdict === "record" && !isUpward && row === last && fit.isWhole && fit.count > 2)
      notes[0] = `${named(row)} adds up like a total, but is kept, since it has a name of its own.`;
  };
  for (const mark of marks.filter((_, index) => suspects.size && counts[index] === Math.max(...counts))) {
    findFits(rows, mark, suspects, totals, (row, fit) => judge(row, fit, false));
    findFits(rows.toReversed(), mark, suspects, totals, (row, fit) => judge(row, fit, true));
  }

  const misfits = [...suspects].filter((row) => !totals.has(row) && isCalledTotal(row));
  // If most do not add up, the word names a kind of record, and the others fit by chance.
  if (misfits.length > Math.max(1, totals.size)) return { totals: new Set<Row>(), notes };
  for (const row of misfits) {
    if (mayBeStale(row, rows, totals)) doubts.add(row);
    else notes.push(`Row ${row.number} is called a total, but is kept, since it does not sum the others.`);
  }
  const doubtful = [...doubts].find((row) => !totals.has(row));
  return { totals, doubtful, notes };
}

/** Whether a row has only numbers, and lacks the cell that the one above begins with. */
const lacksName = (row: Row, above: Row | undefined) =>
  above !== undefined &&
  !isFilled(row.cells[above.cells.findIndex(isFilled)]) &&
  row.cells.every((cell) => !isFilled(cell) || kindOf(cell) === "number");

function verdictOn(row: Row, fit: Fit, names: readonly string[], hasOthers: boolean): Verdict {
  const words = [...row.cells.keys()].filter((column) => isWords(row.cells[column]));
  const label = words.find((column) => HAS_WORD.test(textOf(row.cells[column])));
  if (label === undefined) {
    if (row.hasSum) return "doubtful";
    if (!lacksName(row, fit.record) || !fit.isWhole || fit.count < 2) return "record";
    return fit.columns > 1 && fit.record.cells.some(isWords) ? "total" : "doubtful";
  }
  // A subtotal repeats the words of its group. Other words make a record, such as a pupil whose mark is "Average".
  const hasOwnWords = words.some(
    (column) => column !== label && row.cells[column] !== fit.record.cells[column],
  );
  const isSparse = filledIn(row) < filledIn(fit.record);
  if (hasOwnWords && !isSparse)
    return fit.isWhole && fit.count > 1 && label === words[0] ? "doubtful" : "record";

  const text = textOf(row.cells[label]);
  const rest = identifier(text.replace(HAS_WORD, "").replace(/\(.*\)/, ""));
  const isGroup = fit.record.cells.some((cell) => isFilled(cell) && identifier(textOf(cell)) === rest);
  if (!IS_WORD.test(text) && rest && !isGroup && !names.includes(rest))
    return isSparse || (fit.isWhole && fit.count > 1) ? "doubtful" : "record";
  // A column of years or prices does not add up, so one that does is enough. A mean is easier met by chance.
  const isMean = HAS_MEAN.test(text);
  if (isMean && fit.count < 2 && !hasOthers) return "record";
  const isWeak = hasOwnWords || (isMean && !hasOthers && !isSparse && fit.columns < 2);
  return !isWeak && (fit.count > 1 || hasOthers || isGroup) ? "total" : "doubtful";
}

/** A last row that is called a total and outweighs each record may be one that was typed, rounded or filtered. */
function mayBeStale(row: Row, rows: readonly Row[], totals: ReadonlySet<Row>): boolean {
  if (row.cells.filter(isWords).length > 1) return false;
  const records = rows.filter((other) => other !== row && !totals.has(other));
  if (totals.size || filledIn(row) < filledIn(records.at(-1) ?? row)) return true;
  if (row !== rows.at(-1)) return false;
  const size = (cell: Cell | undefined) => numberIn(cell, "point") ?? numberIn(cell, "comma") ?? 0;
  return row.cells.some(
    (cell, column) => size(cell) && records.every(({ cells }) => size(cells[column]) <= size(cell)),
  );
}

/** Reports each suspect that stands for all records before it, or for those since an earlier total. */
function findFits(
  rows: readonly Row[],
  mark: DecimalMark,
  suspects: ReadonlySet<Row>,
  totals: ReadonlySet<Row>,
  report: (row: Row, fit: Fit) => void,
): void {
  const tally: Tally = { count: 0, sums: [] };
  const starts: Tally[] = [{ count: 0, sums: [] }];
  let record: Row | undefined;
  for (const row of rows) {
    const numbers = row.cells.map((cell) => numberIn(cell, mark) ?? timeIn(textOf(cell)) ?? 0);
    if (record && suspects.has(row) && !totals.has(row)) {
      const fit = bestFit(numbers, matches(row, HAS_MEAN), starts, tally);
      if (fit) report(row, { ...fit, record });
    }
    if (totals.has(row)) {
      if (starts.push({ ...tally, sums: [...tally.sums] }) > MAX_GROUPS) starts.splice(1, 1);
      continue;
    }
    record = row;
    tally.count++;
    for (const [column, value] of numbers.entries()) tally.sums[column] = (tally.sums[column] ?? 0) + value;
  }
}

function bestFit(numbers: readonly number[], isMean: boolean, starts: readonly Tally[], now: Tally) {
  const filled = [...numbers.keys()].filter((column) => numbers[column]);
  const fits = starts.map((start) => {
    const count = now.count - start.count;
    const { length } = filled.filter((column) => {
      const sum = (now.sums[column] ?? 0) - (start.sums[column] ?? 0);
      return isAbout(numbers[column] as number, isMean ? sum / count : sum, count);
    });
    return { count, columns: length, isWhole: length === filled.length };
  });
  return fits.filter(({ columns }) => columns).sort((a, b) => b.columns - a.columns)[0];
}

/** Each of the `count` figures may have been rounded for show, to as many decimals as `shown` has. */
function isAbout(shown: number, exact: number, count: number): boolean {
  const off = Math.abs(shown - exact) - Math.abs(shown) * 1e-9;
  return off <= Math.abs(shown) / 200 && off <= count * 10 ** -(`${shown}`.split(".")[1]?.length ?? 0);
}
