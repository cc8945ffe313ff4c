// Turns a file into rows of cells, by its format.

import { decodeText } from "../../tools/index.js";
import { type Cell, type Grid, ROWS_TO_JUDGE_BY, type Row, tidy, withoutEmpty } from "./grid.js";
import type { TableOptions } from "./options.js";

const SEPARATORS = [",", ";", "\t", "|"];

export async function gridOf(path: string, bytes: Uint8Array, options: TableOptions): Promise<Grid> {
  if (/\.xl[st][xm]$/i.test(path)) return (await import("./workbook.js")).sheetOf(bytes, options);
  if (/\.(?:xlsb?|ods|numbers)$/i.test(path)) throw new Error("Save it as .xlsx or .csv.");
  if (options.sheet) throw new Error("Only a workbook has sheets. Leave sheet out.");
  const text = decodeText(bytes);
  if (/\.json$/i.test(path)) return recordsOf(parseJson(text));
  return /\.(?:jsonl|ndjson)$/i.test(path) ? recordsOf(jsonLines(text)) : delimited(text);
}

/** A whole number of over 15 digits is an id, and stays text so that it keeps them all. */
function parseJson(text: string): unknown {
  const value = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g;
  return JSON.parse(text.replace(tokens, (token) => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token)));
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

function recordsOf(value: unknown): Grid {
  const entries = Array.isArray(value) ? [["", value] as const] : Object.entries(value ?? {});
  const [list, other] = entries.filter(([, item]) => Array.isArray(item));
  if (!list || other) throw new Error("It must hold one list of records.");
  const records = list[1] as Record<string, unknown>[];
  const notes = entries.length > 1 ? [`Only the list "${list[0]}" was loaded, and no key beside it.`] : [];
  const rowOf = (values: unknown[], index: number): Row => ({ cells: values.map(cellOf), number: index + 1 });
  if (records.every(Array.isArray))
    return { rows: withoutEmpty((records as unknown as unknown[][]).map(rowOf)), notes };

  const odd = records.findIndex((record) => !record || typeof record !== "object" || Array.isArray(record));
  if (odd >= 0) throw new Error(`Record ${odd + 1} is not an object.`);
  const names = [...new Set(records.flatMap(Object.keys))];
  const valuesOf = (record: Record<string, unknown>) =>
    names.map((name) => (Object.hasOwn(record, name) ? record[name] : null));
  return { names, rows: records.map(valuesOf).map(rowOf), notes };
}

function cellOf(value: unknown): Cell {
  if (typeof value === "string") return tidy(value);
  return typeof value === "number" || value === null ? value : JSON.stringify(value);
}

async function delimited(text: string): Promise<Grid> {
  const { default: Papa } = await import("papaparse");
  // What is taken off the top leaves an empty line, so that the other lines keep their numbers.
  const unfenced = text.replace(/\r\n?/g, "\n").replace(/^```\w*(\n.*\n)```\s*$/s, "$1");
  const [declaration = "", declared] = /^"?sep=(.)"?(?=\n)/i.exec(unfenced) ?? [];
  const body = unfenced.slice(declaration.length);
  const widthsBy = (delimiter: string) =>
    Papa.parse<string[]>(tight(body.slice(0, 1e6), delimiter), {
      delimiter,
      preview: ROWS_TO_JUDGE_BY,
      skipEmptyLines: "greedy",
    }).data.map(({ length }) => length);
  const delimiter = declared ?? separatorOf(body, widthsBy);
  const { data, errors } = Papa.parse<string[]>(tight(body, delimiter), { delimiter, newline: "\n" });

  let line = 1;
  const rows = data.map((cells): Row => {
    const number = line;
    line += cells.join("").split("\n").length;
    return { cells: cells.map(tidy), number };
  });
  if (errors[0]) throw new Error(`Row ${rows[errors[0].row ?? 0]?.number}: ${errors[0].message}.`);
  return { rows: withoutEmpty(rows), notes: [] };
}

/** Takes out the spaces that people type before a quoted cell, since the parser would take its quotes for text. */
function tight(text: string, delimiter: string): string {
  if (!text.includes(' "') || !SEPARATORS.includes(delimiter)) return text;
  return text.replace(new RegExp(`(?<=^|[${delimiter}]) *("[^"]*(?:""[^"]*)*")`, "gm"), "$1");
}

/** The separator is the one under which the most rows agree on their width. A decimal comma loses a tie. */
function separatorOf(text: string, widthsBy: (separator: string) => number[]): string {
  const [first = "", ...rest] = text.trim().split(/\n+/, ROWS_TO_JUDGE_BY);
  // One column of decimal commas has a header with no comma.
  if (
    !/[,;\t|]/.test(first) &&
    /\p{L}/u.test(first) &&
    rest.every((line) => /^-?[\d.]+(?:,\d+)?$/.test(line))
  )
    return "\t";
  const agreement = SEPARATORS.map((separator) => {
    const widths = widthsBy(separator).filter((width) => width > 1);
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length));
  });
  const most = Math.max(...agreement);
  return (most && SEPARATORS[agreement.lastIndexOf(most)]) || ",";
}
