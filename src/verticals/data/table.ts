// Reads a file as one table. Each row that has anything in it becomes the header or a record, or is reported.

import { type Column, readColumns, type Value } from "./columns.js";
import { gridOf } from "./formats.js";
import {
  excerptOf,
  filledIn,
  type Grid,
  isFilled,
  type LeftOut,
  named,
  ROWS_TO_JUDGE_BY,
  type Row,
  someOf,
} from "./grid.js";
import { headerAt, namesOf } from "./header.js";
import { fillMerged } from "./merges.js";
import type { TableOptions } from "./options.js";
import { sortRows } from "./records.js";

const MAX_COLUMNS = 500;

export interface Table {
  sheet?: string;
  /** Null if no row names the columns, as in JSON. */
  headerRow: number | null;
  columns: ({ name: string; hasTimes?: boolean } & Pick<Column, "type" | "isMixed">)[];
  rows: Value[][];
  leftOut: LeftOut[];
  /** What was left out, filled in or kept as text, and why. */
  notes: string[];
}

export async function readTable(path: string, bytes: Uint8Array, options: TableOptions = {}): Promise<Table> {
  const grid = await gridOf(path, bytes, options);
  if (!grid.rows.length) throw new Error("It has no rows.");
  if (grid.rows.some(({ cells }) => cells.findLastIndex(isFilled) >= MAX_COLUMNS))
    throw new Error(`It has over ${MAX_COLUMNS} columns.`);
  const start = startOf(grid, options);
  const [header, above, below] = [
    grid.rows[start],
    grid.rows.slice(0, Math.max(start, 0)),
    grid.rows.slice(start + 1),
  ];
  checkRowOptions(below, options);
  const { records, others, notes } = sortRows(below, header, options);
  for (const row of above) others.set(row, "above the header");

  const titles = grid.names ?? header?.cells ?? [];
  const overlong = header && records.find(({ cells }) => cells.findLastIndex(isFilled) >= titles.length);
  if (overlong)
    throw new Error(
      `Row ${overlong.number} has more cells than the header in row ${header.number}. A separator in a value needs quotes, and each column a place in the header.`,
    );
  const places = [...(header ? titles : widestOf(records)).keys()].filter(
    (column) => isFilled(titles[column]) || records.some(({ cells }) => isFilled(cells[column])),
  );
  const groups = above.at(-1);
  const names = namesOf(
    titles,
    places,
    groups && filledIn(groups) > 1 && !header?.followsGap ? groups.cells : [],
  );
  const nameAt = new Map(places.map((column, index) => [column, names[index] as string]));
  const merged = fillMerged(grid.merges ?? [], below, nameAt, options.merged);
  if (merged.length) notes.push(`Merged cells of ${merged.join(", ")} are repeated in each of their rows.`);
  notes.push(...uncalculatedIn(records, nameAt, options.formulas));

  const columns = readColumns(
    names,
    places.map((column) => records.map(({ cells }) => cells[column] ?? null)),
    records.map(({ number }) => number),
    options,
  );
  const leftOut = [...others]
    .map(([row, why]) => ({ row: row.number, why, text: excerptOf(row) }))
    .sort((a, b) => a.row - b.row);
  return {
    sheet: grid.sheet,
    headerRow: header?.number ?? null,
    columns: columns.map(({ type, isMixed, values }, index) => ({
      name: names[index] as string,
      type,
      isMixed,
      ...(type === "date" && values.some((value) => `${value}`.includes(":")) && { hasTimes: true }),
    })),
    rows: records.map((_, row) => columns.map(({ values }) => values[row] ?? null)),
    leftOut,
    notes: [
      ...summaryOf(leftOut),
      ...grid.notes,
      ...notes,
      ...gapsIn(names[0], columns[0]),
      ...columns.flatMap((column) => column.notes),
    ],
  };
}

const widestOf = (rows: readonly Row[]) =>
  rows.reduce<Row["cells"]>((widest, { cells }) => (cells.length > widest.length ? cells : widest), []);

/** The position of the header among the rows, or -1 if there is none. */
function startOf({ rows, names }: Grid, { headerRow }: TableOptions): number {
  if (names && headerRow) throw new Error("Its keys name the columns. Leave headerRow out.");
  if (names || headerRow === "none") return -1;
  if (headerRow === undefined) return headerAt(rows.slice(0, ROWS_TO_JUDGE_BY));
  const start = rows.findIndex(({ number }) => number === headerRow);
  if (start < 0) throw new Error(`headerRow is ${headerRow}, but that row is empty.`);
  return start;
}

function checkRowOptions(
  below: readonly Row[],
  { keep = [], skip = [], lastRow = Infinity }: TableOptions,
): void {
  const [numbers, skipped] = [new Set(below.map(({ number }) => number)), new Set(skip)];
  const absent = [...keep, ...skip].find((number) => !numbers.has(number));
  if (absent)
    throw new Error(`Row ${absent} is empty or not below the header. Take it out of keep and skip.`);
  const both = keep.find((number) => skipped.has(number) || number > lastRow);
  if (both) throw new Error(`Row ${both} is in keep, but skip or lastRow leaves it out.`);
  if (below[0] && lastRow < below[0].number)
    throw new Error(`lastRow is above the first record, in row ${below[0].number}.`);
}

/** Refuses formulas that were never worked out, unless the caller has said what to do with them. */
function uncalculatedIn(
  records: readonly Row[],
  names: ReadonlyMap<number, string>,
  choice: TableOptions["formulas"],
): string[] {
  const rows = records.filter(({ uncalculated }) => uncalculated);
  const [first] = rows;
  if (!first) return [];
  if (choice)
    return [`Formulas with no result are NULL, in row ${someOf(rows.map(({ number }) => number))}.`];
  const column = first.uncalculated?.[0] as number;
  const remedy = "Save the workbook from a spreadsheet program, or set formulas to";
  throw new Error(
    isFilled(first.cells[column])
      ? `${named(first)} has a formula in the column ${names.get(column)}. Every formula gives 0, as if none was ever worked out. ${remedy} stored or empty.`
      : `${named(first)} has a formula with no result in the column ${names.get(column) ?? column + 1}. ${remedy} empty.`,
  );
}

function summaryOf(leftOut: readonly LeftOut[]): string[] {
  return [...new Set(leftOut.map(({ why }) => why))].map((reason) => {
    const rows = leftOut.filter(({ why }) => why === reason).map(({ row }) => row);
    return `Row${rows.length > 1 ? "s" : ""} ${someOf(rows)} left out: ${reason}.`;
  });
}

/** Merged cells leave such gaps in a CSV file, but so do values that nobody knows. */
function gapsIn(name: string | undefined, column: Column | undefined): string[] {
  const count = column?.values.filter((value) => value === null).length;
  return column?.type === "text" && column.values[0] !== null && count
    ? [`${name} is empty in ${count} of the rows. They stay NULL, even if they mean "as above".`]
    : [];
}
