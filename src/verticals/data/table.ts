import { type Cell, type ColumnType, type Hints, isValue, oddCellIn, readColumns } from "./columns.js";

const MAX_COLUMNS = 500;
const SEPARATORS = [",", ";", "\t", "|"];
const ROWS_TO_JUDGE_BY = 50;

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

export async function readTable(
  path: string,
  bytes: Uint8Array,
  options: Hints & { sheet?: string } = {},
): Promise<Table> {
  if (/\.xlsx$/i.test(path)) return tableOf(await sheetOf(bytes, options.sheet), options);
  if (/\.(?:xls|ods|numbers)$/i.test(path)) throw new Error("Save it as .xlsx or .csv.");
  const text = new TextDecoder().decode(bytes);
  if (/[\0\ufffd]/.test(text)) throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  if (/\.(?:json|jsonl|ndjson)$/i.test(path))
    return tableOf(recordsOf(text, !/\.json$/i.test(path)), options);
  return tableOf(await delimited(text), options);
}

async function sheetOf(bytes: Uint8Array, name: string | undefined): Promise<unknown[][]> {
  const { default: readSheets } = await import("read-excel-file/universal");
  const filled = (await readSheets(new Uint8Array(bytes).buffer)).filter(({ data }) => data.length);
  const fitting = filled.filter(
    ({ sheet }) => name === undefined || sheet.toLowerCase() === name.toLowerCase(),
  );
  if (fitting.length === 1 || !filled.length) return fitting[0]?.data ?? [];
  throw new Error(`Set sheet to one of: ${filled.map(({ sheet }) => sheet).join(", ")}.`);
}

function recordsOf(text: string, byLine: boolean): unknown[][] {
  const value = byLine
    ? text
        .split(/[\r\n]+/)
        .filter((line) => line.trim())
        .map((line) => JSON.parse(line))
    : JSON.parse(text);
  const lists = Array.isArray(value) ? [value] : Object.values(value ?? {}).filter(Array.isArray);
  if (lists.length !== 1) throw new Error("It must hold one list of records.");
  const records = lists[0] as Record<string, unknown>[];
  if (records.every(Array.isArray)) return records as unknown as unknown[][];
  const keys = [...new Set(records.flatMap((record) => Object.keys(record ?? {})))];
  return [keys, ...records.map((record) => keys.map((key) => record?.[key]))];
}

/** The separator is the one under which the most rows agree on their width. A decimal comma loses a tie. */
async function delimited(text: string): Promise<string[][]> {
  const { default: Papa } = await import("papaparse");
  const body = text
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w*\n(.*\n)```\s*$/s, "$1")
    .replace(/^sep=.\n/i, "");
  const agreement = (delimiter: string) => {
    const widths = Papa.parse<string[]>(body, {
      delimiter,
      preview: ROWS_TO_JUDGE_BY,
      skipEmptyLines: "greedy",
    }).data.map(({ length }) => length);
    return Math.max(
      0,
      ...widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0)),
    );
  };
  // One column of decimal commas has a header with no comma.
  const isOneColumn = /^[^,;\t|\n]*\p{L}[^,;\t|\n]*(?:\n+-?[\d.]+(?:,\d+)?)+\n*$/u.test(body);
  const delimiter = isOneColumn
    ? "\t"
    : SEPARATORS.reduce((best, other) =>
        agreement(other) && agreement(other) >= agreement(best) ? other : best,
      );
  const { data, errors } = Papa.parse<string[]>(body, { delimiter });
  if (errors[0]) throw new Error(`Row ${(errors[0].row ?? 0) + 1}: ${errors[0].message}.`);
  return data;
}

function cellOf(value: unknown): Cell {
  if (value instanceof Date) return value.toISOString().slice(0, 19);
  if (typeof value === "string")
    return (
      value
        .replace(/[\u00a0\u202f]/g, " ")
        .trim()
        .normalize() || null
    );
  return typeof value === "number"
    ? value
    : value === null || value === undefined
      ? null
      : JSON.stringify(value);
}

/** For a row with no number or date: how many of its cells stand over columns that have nothing else. */
function labelsIn(row: readonly Cell[], below: readonly Cell[][]): number {
  const holdsValue = (cell: Cell | undefined) => isValue(`${cell}`);
  if (row.some(holdsValue) || below.length < 2) return 0;
  return row.filter((cell, index) => cell !== null && below.every((cells) => holdsValue(cells[index])))
    .length;
}

function tableOf(written: readonly unknown[][], hints: Hints): Table {
  const all = written
    .map((row, index) => ({ cells: row.map(cellOf), number: index + 1 }))
    .filter(({ cells }) => cells.some((cell) => cell !== null));
  const filled = ({ cells }: { cells: Cell[] }) => cells.filter((cell) => cell !== null).length;
  const widest = Math.max(0, ...all.slice(0, ROWS_TO_JUDGE_BY).map(filled));
  // A title or a note above the header fills few of the columns.
  let start = all.findIndex((row) => filled(row) > widest / 2);
  const [first, second, ...below] = all.slice(start, start + ROWS_TO_JUDGE_BY);
  const labels = second
    ? labelsIn(
        second.cells,
        below.map(({ cells }) => cells),
      )
    : 0;
  // Names of groups above the names of the columns.
  if (labels && first && second && filled(second) > filled(first)) start++;
  const header = all[start]?.cells;
  if (!header) throw new Error("It has no rows.");
  if (header.length > MAX_COLUMNS) throw new Error(`It has over ${MAX_COLUMNS} columns.`);
  if (header.every((cell) => cell === null || isValue(`${cell}`)))
    throw new Error("Its first row holds values. Add a row of column names.");

  const notes = start ? [`${start} row${start > 1 ? "s" : ""} above the header left out.`] : [];
  const body = all.slice(start + 1).filter(({ cells }) => `${cells}` !== `${header}`);
  if (second && body[0] === second && labels === filled(second))
    notes.push(`Row ${body.shift()?.number}, of units, left out.`);
  const overlong = body.find(({ cells }) => cells.slice(header.length).some((cell) => cell !== null));
  if (overlong)
    throw new Error(
      `Row ${overlong.number} has more cells than the header. A separator in a value needs quotes.`,
    );
  const last = body.at(-1);
  if (last && /^(?:grand )?(?:totals?|sum)\b:?$/i.test(`${last.cells.find((cell) => cell !== null)}`))
    notes.push(`Row ${body.pop()?.number}, a total, left out.`);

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
    hints,
  );
  for (const [index, { type, values }] of columns.entries()) {
    const odd = type === "text" && oddCellIn(values);
    if (odd) notes.push(`${names[index]} is text, since "${odd.slice(0, 40)}" is no number or date.`);
  }
  return {
    columns: columns.map(({ type }, index) => ({ name: names[index] as string, type })),
    rows: body.map((_, row) => columns.map(({ values }) => values[row] ?? null)),
    notes,
  };
}
