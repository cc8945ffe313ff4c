import type { Row, SqlDriver, Statement } from "./driver.js";

/** A page looks no further ahead, so that a long thread is not scanned to its end for each page. */
const MAX_PAGE_ROWS = 5000;
/** What a row costs in a response beside its body, roughly. */
const ROW_BYTES = 200;

/** A table of bodies in parts: the column that names a value, and one that changes when the value is replaced. */
interface Table {
  name: string;
  key: string;
  stamp: string;
}

export const COMMITS: Table = { name: "victor_commits", key: "position", stamp: "epoch" };
export const RECORDS: Table = { name: "victor_records", key: "key", stamp: "revision" };

/** The rows that `where` selects, in order. From a server that caps its responses they come in pages. */
export async function readRows(driver: SqlDriver, table: Table, where: Statement): Promise<Row[]> {
  const { name, key, stamp } = table;
  if (!driver.pageBytes) {
    const sql = `SELECT ${key}, part, ${stamp}, body FROM ${name} WHERE ${where.sql} ORDER BY ${key}, part`;
    return driver.execute({ sql, args: where.args });
  }
  let rows: Row[] = [];
  for (;;) {
    // A page begins with the last row of the one before. If that has changed, a value was replaced meanwhile.
    const last = rows.pop();
    const page = await driver.execute(pageOf(table, where, driver.pageBytes, last));
    if (last && [key, "part", stamp].some((column) => page[0]?.[column] !== last[column])) {
      rows = [];
      continue;
    }
    for (const row of page) rows.push(row);
    const found = Number(page[0]?.found ?? 0);
    if (page.length === found && found < MAX_PAGE_ROWS) return rows;
  }
}

/** Sizes are summed before any body is read. */
function pageOf({ name, key, stamp }: Table, where: Statement, pageBytes: number, from?: Row): Statement {
  return {
    sql: `SELECT ${key}, part, ${stamp}, found, (SELECT body FROM ${name} WHERE rowid = id) AS body FROM (
        SELECT *, sum(size) OVER (ORDER BY ${key}, part) - size AS before, count(*) OVER () AS found FROM (
          SELECT rowid AS id, ${key}, part, ${stamp}, octet_length(body) + ${ROW_BYTES} AS size FROM ${name}
          WHERE ${from ? `(${key}, part) >= (?, ?) AND ` : ""}${where.sql}
          ORDER BY ${key}, part LIMIT ${MAX_PAGE_ROWS}))
      WHERE before < ? ORDER BY ${key}, part`,
    args: [...((from ? [from[key], from.part] : []) as Statement["args"]), ...where.args, pageBytes],
  };
}
