import * as v from "valibot";
import { type Json, portsOf, type RunContext, type Tool, tool, VictorError } from "../../index.js";
import { withoutSecrets } from "../../tools/index.js";
import { hexDigestOf } from "../shared/digest.js";
import type { Kit } from "../vertical.js";
import { chartOf } from "./chart.js";
import type { LeftOut } from "./grid.js";
import { identifier } from "./header.js";
import { checkQuery, declaredType, mentions } from "./misuse.js";
import { tableOptions } from "./options.js";
import { statisticsOf } from "./statistics.js";
import { readTable } from "./table.js";

/** Loaded tables are copies, so they are kept apart from the user's own files. */
const FOLDER = ".victor-tables";
const MAX_FILE_MB = 50;
const [SHOWN_ROWS, CHART_POINTS, EXPORTED_ROWS] = [50, 1000, 100_000];
const QUERY_MS = 120_000;
/** The database gives no more of a cell than this. */
const CELL_CHARS = 10_000;
/** How a cell begins that a spreadsheet would run. The library's own pattern misses a formula of several lines. */
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const COLUMNS = "SELECT s.name, c.name, c.type FROM _sources s, pragma_table_info(s.name) c";

export interface Loaded {
  table: string;
  sheet?: string;
  headerRow: number | null;
  rows: number;
  columns: Record<string, object>;
  notes: string[];
  leftOut: LeftOut[];
}

const hasCutCell = (rows: readonly Json[][]) =>
  rows.some((row) => row.some((cell) => typeof cell === "string" && cell.length >= CELL_CHARS));

/** Each owner has a database of their own. */
async function databaseOf({ owner }: RunContext): Promise<string> {
  const own = owner === undefined ? "" : `-${await hexDigestOf(new TextEncoder().encode(owner))}`;
  return `${FOLDER}/tables${own}.db`;
}

export function dataTools(kit: Kit): Tool[] {
  const { database, needsApproval } = kit;
  if (!database) return [];
  const ports = { files: kit.files, shell: kit.shell };
  const portsFor = (ctx: RunContext) => withoutSecrets(portsOf(ctx, ports), kit.secretFiles);

  async function query(ctx: RunContext, sql: string, { params = [] as Json[], write = false, maxRows = 0 }) {
    const { files, shell } = portsFor(ctx);
    const path = await databaseOf(ctx);
    if (!(await files.stat(path))) {
      if (!write) throw new Error("No table is loaded. Call load_table first.");
      await files.write(`${FOLDER}/.gitignore`, "*\n");
      await files.write(path, "");
    }
    const found = await (database as NonNullable<Kit["database"]>).query({
      path,
      shell,
      sql,
      params,
      write,
      maxRows: maxRows + 1,
      timeoutMs: QUERY_MS,
      signal: ctx.signal,
    });
    return { columns: found.columns, rows: found.rows.slice(0, maxRows), isCut: found.rows.length > maxRows };
  }

  /** Runs a model's query. A copy must not outlive a rule that has since hidden its file, nor answer for one that has changed. */
  async function ask(ctx: RunContext, sql: string, maxRows: number) {
    const { files } = portsFor(ctx);
    const { rows } = await query(ctx, "SELECT * FROM _sources", { maxRows: EXPORTED_ROWS });
    for (const [name, source, loaded] of rows as [string, string, string?][]) {
      const [path] = JSON.parse(source) as [string];
      const now = await files.read(path).then(hexDigestOf, ({ code }) => code);
      if (now === "protected_path" || now === "secret_file") {
        await query(ctx, `DROP TABLE IF EXISTS "${identifier(name)}"`, { write: true });
        await query(ctx, "DELETE FROM _sources WHERE name = ?", { write: true, params: [name] });
      } else if (loaded && loaded !== now && mentions(sql, name))
        throw new Error(`"${path}" has changed or gone since it was loaded as ${name}. Load it again.`);
    }
    const stored = (await query(ctx, COLUMNS, { maxRows: EXPORTED_ROWS })).rows as [string, string, string][];
    checkQuery(
      sql,
      stored.map(([table, name, declared]) => ({ table, name, declared })),
    );
    return query(ctx, sql, { maxRows });
  }

  /** A table is named after its file, with a number if another file has that name. */
  async function tableFor(ctx: RunContext, path: string, sheet = ""): Promise<string> {
    const stem = identifier(`${path.replace(/^.*\/|\.\w+$/g, "")} ${sheet}`).replace(
      /^(?=\d|$|sqlite_)/,
      "t_",
    );
    const source = JSON.stringify([path, sheet.toLowerCase()]);
    await query(
      ctx,
      "CREATE TABLE IF NOT EXISTS _sources (name TEXT PRIMARY KEY, source TEXT, digest TEXT)",
      {
        write: true,
      },
    );
    // This column came later, so a database may lack it.
    const digest = await query(ctx, "SELECT 1 FROM pragma_table_info('_sources') WHERE name = 'digest'", {
      maxRows: 1,
    });
    if (!digest.rows.length)
      await query(ctx, "ALTER TABLE _sources ADD digest TEXT", { write: true }).catch((error) => {
        // Another load has just added it.
        if (!/duplicate column/.test(error.message)) throw error;
      });
    for (let count = 1; ; count++) {
      const params = [count > 1 ? `${stem}_${count}` : stem, source] as [string, string];
      await query(ctx, "INSERT OR IGNORE INTO _sources (name, source) VALUES (?, ?)", {
        write: true,
        params,
      });
      const own = await query(ctx, "SELECT 1 FROM _sources WHERE name = ? AND source = ?", {
        params,
        maxRows: 1,
      });
      if (own.rows.length) return params[0];
    }
  }

  /** Makes a new file from all the rows of a query. */
  async function save(
    ctx: RunContext,
    path: string,
    sql: string,
    maxRows: number,
    make: (columns: string[], rows: Json[][]) => Promise<{ content: string; note: string }>,
  ) {
    const { files } = portsFor(ctx);
    if (/(?:^|\/)\./.test(await files.resolve(path)) || (await files.stat(path)))
      throw new VictorError("file_exists", `"${path}" exists already, or is hidden. Choose another name.`);
    const { columns, rows, isCut } = await ask(ctx, sql, maxRows);
    if (isCut) throw new Error(`The query gives over ${maxRows} rows. Narrow or aggregate it.`);
    const { content, note } = await make(columns, rows);
    await files.write(path, content);
    return `Wrote ${path}, from ${rows.length} rows. ${note}`.trim();
  }
  const named = (ending: string) => v.pipe(v.string(), v.endsWith(ending));

  return [
    tool({
      name: "load_table",
      description:
        "Load a CSV, TSV, JSON or xlsx file as an SQL table, and get each column's statistics. Give only the path, unless an error or a note names an option.",
      input: v.strictObject({ path: v.string(), ...tableOptions() }),
      effects: ["write"],
      idempotent: true,
      ports,
      async execute({ path, ...options }, ctx): Promise<Loaded> {
        const { files } = portsFor(ctx);
        if (((await files.stat(path))?.size ?? 0) > MAX_FILE_MB * 1e6)
          throw new VictorError("file_too_large", `"${path}" has over ${MAX_FILE_MB} MB.`);
        const bytes = await files.read(path);
        const read = await readTable(path, bytes, options);
        const table = await tableFor(ctx, await files.resolve(path), options.sheet);
        const columns = read.columns.map((column) => `"${column.name}" ${declaredType(column)}`);
        await query(ctx, `DROP TABLE IF EXISTS "${table}"`, { write: true });
        await query(ctx, `CREATE TABLE "${table}" (${columns.join(", ")})`, { write: true });
        const cells = columns.map((_, index) => `value ->> ${index}`).join(", ");
        await query(ctx, `INSERT INTO "${table}" SELECT ${cells} FROM json_each(?)`, {
          write: true,
          params: [JSON.stringify(read.rows)],
        });
        await query(ctx, "UPDATE _sources SET digest = ? WHERE name = ?", {
          write: true,
          params: [await hexDigestOf(bytes), table],
        });
        const { sheet, headerRow, notes, leftOut } = read;
        return {
          table,
          ...(sheet && { sheet }),
          headerRow,
          rows: read.rows.length,
          columns: statisticsOf(read),
          notes,
          leftOut,
        };
      },
    }),
    tool({
      name: "query_tables",
      description: "Run one SELECT, in SQLite's SQL, on the loaded tables.",
      input: v.object({ sql: v.string() }),
      effects: ["read"],
      ports,
      async execute({ sql }, ctx) {
        const found = await ask(ctx, sql, SHOWN_ROWS);
        return { ...found, isCut: found.isCut || hasCutCell(found.rows) };
      },
    }),
    tool({
      name: "draw_chart",
      description: "Draw a SELECT of two columns, x and a number, into a new .svg file.",
      input: v.object({
        kind: v.picklist(["bar", "line", "scatter"]),
        sql: v.string(),
        title: v.string(),
        path: named(".svg"),
      }),
      ports,
      needsApproval,
      execute: ({ kind, sql, title, path }, ctx) =>
        save(ctx, path, sql, CHART_POINTS, async (columns, rows) => {
          const points = rows
            .filter(([label, value]) => value !== null && (label !== null || kind === "bar"))
            .map(([label, value]) => [label ?? "(empty)", value] as [string, number]);
          if (columns.length !== 2 || !points.length || !points.every(([, value]) => Number.isFinite(value)))
            throw new Error("The query must give rows of two columns, the second a number.");
          const missing = rows.length - points.length;
          const note = missing ? `Left out for a NULL: ${missing} of them.` : "";
          return { content: chartOf(kind, title, columns, points), note };
        }),
    }),
    tool({
      name: "export_csv",
      description: "Write the rows of a SELECT into a new .csv file.",
      input: v.object({ sql: v.string(), path: named(".csv") }),
      ports,
      needsApproval,
      execute: ({ sql, path }, ctx) =>
        save(ctx, path, sql, EXPORTED_ROWS, async (columns, rows) => {
          const { default: Papa } = await import("papaparse");
          if (hasCutCell(rows))
            throw new Error(
              `A cell has ${CELL_CHARS} characters or more, and would be cut. Leave its column out.`,
            );
          const escaped = rows.flat().filter((cell) => typeof cell === "string" && FORMULA.test(cell)).length;
          // A lone NULL would be an empty line, which is no row.
          const lines = [columns, ...rows].map((row) => (row.length === 1 && row[0] === null ? [""] : row));
          const quotes = (cell: unknown) => columns.length === 1 && cell === "";
          return {
            // The mark tells Excel that the file is UTF-8.
            content: `\ufeff${Papa.unparse(lines, { escapeFormulae: FORMULA, quotes })}\r\n`,
            note: escaped
              ? `An apostrophe was put before each cell that a spreadsheet would take for a formula: ${escaped}.`
              : "",
          };
        }),
    }),
  ];
}
