// Reads one sheet of an xlsx file. hucre reads the file, and numfmt knows what its number formats mean.

import { colToLetter, dateToSerial, HucreError, readXlsx, type Sheet } from "hucre";
import { format, getFormatInfo, isValidFormat } from "numfmt";
import { type Cell, type Grid, type Row, someOf, tidy, withoutEmpty } from "./grid.js";
import type { TableOptions } from "./options.js";
import { isoOf } from "./values.js";

const DAY_MS = 86_400_000;
const MAX_REMARK_LINES = 10;
/** Such as SUM(B2:B9), or SUBTOTAL(109,Sales[amount]) under a table. */
const SUM = /^(?:(?:SUM|AVERAGE)\(|SUBTOTAL\(\d+,)\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)$|^SUBTOTAL\(\d+,\w*\[/;

export async function sheetOf(bytes: Uint8Array, options: TableOptions): Promise<Grid> {
  const { sheet, is1904, others } = await chosenSheet(bytes, options.sheet).catch((cause) => {
    if (!(cause instanceof HucreError)) throw cause;
    throw new Error(
      `It cannot be read as a workbook. Save it again as .xlsx, with no password. ${cause.message}`,
      {
        cause,
      },
    );
  });
  const read = cellReader(is1904);
  const rows = sheet.rows.map(
    (values, index): Row => ({
      number: index + 1,
      cells: values.map((value, column) =>
        value === null ? null : read(value, sheet.cells?.get(`${index},${column}`)?.style?.numFmt),
      ),
    }),
  );
  markFormulas(sheet, rows, options.formulas);

  const hidden = [...(sheet.rowDefs ?? [])].flatMap(([index, { hidden }]) => (hidden ? [index + 1] : []));
  return {
    rows: withoutEmpty(rows),
    sheet: sheet.name,
    merges: (sheet.merges ?? [])
      .filter(({ startRow, endRow }) => endRow > startRow)
      .map(({ startCol, startRow, endRow }) => ({
        column: startCol,
        firstRow: startRow + 1,
        lastRow: endRow + 1,
      })),
    notes: [
      ...(others.length ? [`Other sheets, not loaded: ${someOf(others)}.`] : []),
      ...(hidden.length ? [`Rows that the sheet hides are read too: ${someOf(hidden)}.`] : []),
    ],
  };
}

/** Whether a sheet has only a few lines of words, as a "Read me" has. */
function isRemark({ rows }: Sheet): boolean {
  const lines = rows.map((row) => row.filter((value) => value !== null)).filter(({ length }) => length);
  return (
    lines.length <= MAX_REMARK_LINES &&
    lines.every(([first, second]) => typeof first === "string" && second === undefined) &&
    lines.some(([text]) => `${text}`.split(" ").length > 2)
  );
}

/** The sheet of that name, or else the only one that shows a table. */
async function chosenSheet(bytes: Uint8Array, wanted: string | undefined) {
  const listed: { name: string; isHidden?: boolean }[] = [];
  const { dateSystem } = await readXlsx(bytes, {
    sheets: ({ name, hidden, veryHidden }) => {
      listed.push({ name, isHidden: hidden || veryHidden });
      return false;
    },
  });
  const names = listed.map(({ name }) => name);
  const fitting = listed.filter(({ name, isHidden }) =>
    wanted ? name.trim().toLowerCase() === wanted.trim().toLowerCase() : !isHidden,
  );
  const filled: Sheet[] = [];
  for (const { name } of fitting) {
    const { sheets } = await readXlsx(bytes, { sheets: [name], readStyles: true }).catch((error) => {
      // This is what the library says of a sheet that is a chart.
      if (/missing worksheet file/.test(error.message)) return { sheets: [] };
      throw error;
    });
    filled.push(...sheets.filter(({ rows }) => rows.some((row) => row.some((value) => value !== null))));
    if (filled.filter((sheet) => !isRemark(sheet)).length > 1) break;
  }
  const tables = filled.filter((sheet) => !isRemark(sheet));
  const [sheet, second] = tables.length ? tables : filled;
  if (!sheet && fitting.length === names.length) throw new Error("It has no rows.");
  if (!sheet || second) {
    const cause = second
      ? "It has several sheets"
      : `No sheet ${wanted ? `"${wanted}" ` : ""}shows any cells`;
    throw new Error(`${cause}. Set sheet to one of: ${names.join(", ")}.`);
  }
  return { sheet, is1904: dateSystem === "1904", others: names.filter((name) => name !== sheet.name) };
}

/** Gives a cell as a CSV file of the sheet has it, except that a number keeps all its digits and a date is ISO. */
function cellReader(is1904: boolean) {
  const kinds = new Map<string, string>();
  const kindOf = (pattern: string) => {
    if (!kinds.has(pattern))
      kinds.set(pattern, isValidFormat(pattern) ? getFormatInfo(pattern).type : "general");
    return kinds.get(pattern);
  };

  return (value: string | number | boolean | Date, pattern = "General"): Cell => {
    if (typeof value === "string") return tidy(value);
    if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
    const kind = kindOf(pattern);
    if (value instanceof Date) {
      const serial = dateToSerial(value, is1904);
      const isElapsed = /\[[hms]+\]/i.test(pattern);
      if (kind !== "time" || (!isElapsed && serial > 366)) return isoOf(value.getTime());
      // A clock's format hides whole days, and one of minutes hides the hours.
      const fits = isElapsed || Math.abs(serial) < (/h/i.test(pattern) ? 1 : 1 / 24);
      const length = Math.round(Math.abs(serial) * DAY_MS) / DAY_MS;
      // The library spells the built-in format 47 without its colon.
      const shown = format(fits ? pattern.replace(/^mmss/, "mm:ss") : "[h]:mm:ss", length);
      return tidy(`${serial < 0 ? "-" : ""}${shown}`);
    }
    // A spreadsheet has 15 digits. Any beyond them are noise from binary fractions, unless the number is whole.
    const exact = (number: number) => (Number.isInteger(number) ? number : Number(number.toPrecision(15)));
    if (kind === "general" || kind === "text") return exact(value);
    const shown = tidy(format(pattern, value, { throws: false })) ?? "";
    // A whole number that is padded with zeros, or set in a mask, is a code.
    const isCode =
      Number.isInteger(value) &&
      kind !== "scientific" &&
      (/^0\d+$|\d\)? ?-\d|^\p{L}+-?\d+$/u.test(shown) ||
        (kind === "number" && /^[+(]?\d+\)?[ /]\d/.test(shown)));
    if (isCode && kind !== "currency" && kind !== "grouped") return shown;
    return { value: exact(kind === "percent" && shown.includes("%") ? value * 100 : value), shown };
  };
}

/** Marks the rows that sum a column, and the formulas that no spreadsheet program has worked out. */
function markFormulas(
  sheet: Sheet,
  rows: readonly Row[],

  choice: TableOptions["formulas"],
): void {
  const formulas = [...(sheet.cells ?? [])].filter(([, { formula }]) => formula !== undefined);
  // Libraries that write workbooks store no result, or 0 for every one.
  const areAllZero = formulas.every(([, { value }]) => value === 0) && choice !== "stored";
  for (const [place, { formula = "", value, type }] of formulas) {
    const [index, column] = place.split(",").map(Number) as [number, number];
    const row = rows[index] as Row;
    const sum = SUM.exec(formula);
    if (sum && (sum[1] ?? colToLetter(column)) === colToLetter(column)) row.hasSum = true;
    if (!areAllZero && (value !== null || type !== "formula")) continue;
    row.uncalculated = [...(row.uncalculated ?? []), column];
    if (choice === "empty") row.cells[column] = null;
  }
}
