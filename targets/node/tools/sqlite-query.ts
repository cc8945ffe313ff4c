// A program that answers one query, from stdin to stdout. Only a process can be stopped in the middle of one.
import process from "node:process";
import { json } from "node:stream/consumers";
import Database from "libsql";
import { messageOf } from "../../../src/core/errors.js";
import type { Query } from "../../../src/tools/index.js";

const MAX_CELL_CHARS = 10_000;
const TABLES =
  "SELECT sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY name";
const OURS = "SELECT 1 FROM sqlite_schema WHERE name = 'victor_commits'";

function cellOf(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
  if (typeof value === "string") return value.slice(0, MAX_CELL_CHARS);
  return value && typeof value === "object" ? `[${(value as Uint8Array).byteLength} bytes]` : value;
}

function answer({ path, sql = TABLES, params, write, maxRows }: Query) {
  const database = new Database(`./${path}`);
  database.exec(`PRAGMA busy_timeout = 5000; PRAGMA query_only = ${!write}`);
  if (database.prepare(OURS).all().length)
    throw new Error("This is a store of threads, which may hold credentials and other people's data.");
  const statement = database.prepare(sql);
  // The driver binds every number as a real, and 1.0 is not equal to the text "1".
  const values = params.map((value) => (Number.isSafeInteger(value) ? BigInt(value as number) : value));
  const columns = statement.columns().map(({ name }) => name);
  if (!columns.length) return { columns, rows: [], changed: statement.run(values).changes };
  const rows: unknown[][] = [];
  for (const row of statement.raw(true).safeIntegers(true).iterate(values)) {
    // A change is only committed once all of its rows are read.
    if (rows.length < maxRows) rows.push((row as unknown[]).map(cellOf));
    else if (!write) break;
  }
  return { columns, rows };
}

try {
  process.stdout.write(JSON.stringify(answer((await json(process.stdin)) as Query)));
} catch (error) {
  process.stderr.write(messageOf(error));
  process.exitCode = 1;
}
