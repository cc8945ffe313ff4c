import { decodeText } from "../../tools/index.js";
import type { Cell } from "./columns.js";

const SEPARATORS = [",", ";", "\t", "|"];
export const ROWS_TO_JUDGE_BY = 50;
/** Day 0 of a spreadsheet. A time of day or a duration is stored as a moment soon after it. */
const [DAY_ZERO, FIRST_DATE] = [Date.UTC(1899, 11, 30), Date.UTC(1900, 0, 1)];

/** A file's cells, row by row, as they were written. */
export async function cellsOf(path: string, bytes: Uint8Array, sheet?: string): Promise<Cell[][]> {
  return (await rowsOf(path, bytes, sheet)).map((row) => row.map(cellOf));
}

async function rowsOf(path: string, bytes: Uint8Array, sheet?: string): Promise<unknown[][]> {
  if (/\.xls[xm]$/i.test(path)) return sheetOf(bytes, sheet);
  if (/\.(?:xlsb?|ods|numbers)$/i.test(path)) throw new Error("Save it as .xlsx or .csv.");
  const text = decodeText(bytes);
  if (/\.json$/i.test(path)) return recordsOf(parseJson(text));
  return /\.(?:jsonl|ndjson)$/i.test(path) ? recordsOf(jsonLines(text)) : delimited(text);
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

/** A whole number of over 15 digits is an id, and stays text so that it keeps them all. */
function parseJson(text: string): unknown {
  const value = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g;
  return JSON.parse(text.replace(tokens, (token) => (/^\d{16,}$/.test(token) ? `"${token}"` : token)));
}

function jsonLines(text: string): unknown[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    try {
      return line.trim() ? [parseJson(line)] : [];
    } catch (cause) {
      throw new Error(`Line ${index + 1} is not whole JSON.`, { cause });
    }
  });
}

function recordsOf(value: unknown): unknown[][] {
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
  if (value instanceof Date) return momentOf(Math.round(value.getTime() / 1000) * 1000);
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

function momentOf(time: number): string {
  const written = new Date(time).toISOString().slice(0, 19);
  if (time < DAY_ZERO || time >= FIRST_DATE) return written;
  return `${Math.floor((time - DAY_ZERO) / 3_600_000)}`.padStart(2, "0") + written.slice(13);
}
