import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { writeXlsx } from "hucre";
import { readTable } from "./table.js";

export const read = (path, content, options) =>
  readTable(path, typeof content === "string" ? new TextEncoder().encode(content) : content, options);

/** A sheet. A cell is a value, `[number, format]` or `{ formula, formulaResult }`. */
export function sheet(name, rows, rest = {}) {
  const cells = new Map();
  const values = rows.map((row, r) =>
    row.map((cell, c) => {
      if (Array.isArray(cell)) cells.set(`${r},${c}`, { value: cell[0], style: { numFmt: cell[1] } });
      else if (cell?.formula) cells.set(`${r},${c}`, cell);
      else return cell;
      return null;
    }),
  );
  return { name, rows: values, cells, ...rest };
}

export const workbook = (sheets, options = {}) => writeXlsx({ sheets, ...options });
export const xlsx = (rows, rest) => workbook([sheet("One", rows, rest)]);

/** The workbook, with a chart on a sheet of its own before the others. */
export function withChartSheet(bytes) {
  const parts = unzipSync(bytes);
  const add = (path, after, xml) => {
    parts[path] = strToU8(strFromU8(parts[path]).replace(after, `$&${xml}`));
  };
  const type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/chartsheet";
  add("xl/workbook.xml", "<sheets>", '<sheet name="Chart" sheetId="9" r:id="chart"/>');
  add(
    "xl/_rels/workbook.xml.rels",
    /<Relationships.*?>/,
    `<Relationship Id="chart" Type="${type}" Target="chartsheets/sheet1.xml"/>`,
  );
  return zipSync({ ...parts, "xl/chartsheets/sheet1.xml": strToU8("<chartsheet/>") });
}
