import * as v from "valibot";
import { type Json, portsOf, type RunContext, type Tool, tool, VictorError } from "../../index.js";
import { withoutSecrets } from "../../tools/index.js";
import { hexDigestOf } from "../shared/digest.js";
import type { Kit } from "../vertical.js";
import { chartOf } from "./chart.js";
import { identifier, readTable, type Table } from "./table.js";

/** Loaded tables are copies, so they are kept apart from the user's own files. */
const FOLDER = ".victor-tables";
const MAX_FILE_MB = 50;
const [SHOWN_ROWS, CHART_POINTS, EXPORTED_ROWS] = [50, 1000, 100_000];
const QUERY_MS = 120_000;

export interface Loaded {
  table: string;
  rows: number;
  columns: Record<string, object>;
  notes: string[];
}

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

  /** Runs a model's query. A copy must not outlive a rule that has since hidden its file, so that goes first. */
  async function ask(ctx: RunContext, sql: string, maxRows: number) {
    const { files } = portsFor(ctx);
    const { rows } = await query(ctx, "SELECT name, source FROM _sources", { maxRows: EXPORTED_ROWS });
    for (const [name, source] of rows as [string, string][]) {
      const [path] = JSON.parse(source) as [string];
      const refusal = await files.read(path).then(
        () => "",
        ({ code }) => code,
      );
      if (refusal !== "protected_path" && refusal !== "secret_file") continue;
      await query(ctx, `DROP TABLE IF EXISTS "${identifier(name)}"`, { write: true });
      await query(ctx, "DELETE FROM _sources WHERE name = ?", { write: true, params: [name] });
    }
    return query(ctx, sql, { maxRows });
  }

  /** A table is named after its file, with a number if another file has that name. */
  async function tableFor(ctx: RunContext, path: string, sheet = ""): Promise<string> {
    const stem = identifier(`${path.replace(/^.*\/|\.\w+$/g, "")} ${sheet}`).replace(
      /^(?=\d|$|sqlite_)/,
      "t_",
    );
    const source = JSON.stringify([path, sheet.toLowerCase()]);
    await query(ctx, "CREATE TABLE IF NOT EXISTS _sources (name TEXT PRIMARY KEY, source TEXT)", {
      write: true,
    });
    for (let count = 1; ; count++) {
      const params = [count > 1 ? `${stem}_${count}` : stem, source] as [string, string];
      await query(ctx, "INSERT OR IGNORE INTO _sources VALUES (?, ?)", { write: true, params });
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
    make: (columns: string[], rows: Json[][]) => Promise<string> | string,
  ) {
    const { files } = portsFor(ctx);
    if (/(?:^|\/)\./.test(await files.resolve(path)) || (await files.stat(path)))
      throw new VictorError("file_exists", `"${path}" exists already, or is hidden. Choose another name.`);
    const { columns, rows, isCut } = await ask(ctx, sql, maxRows);
    if (isCut) throw new Error(`The query gives over ${maxRows} rows. Narrow or aggregate it.`);
    await files.write(path, await make(columns, rows));
    return `Wrote ${path}, from ${rows.length} rows.`;
  }
  const named = (ending: string) => v.pipe(v.string(), v.endsWith(ending));

  return [
    tool({
      name: "load_table",
      description: "Load a CSV, TSV, JSON or xlsx file as an SQL table, and get each column's statistics.",
      input: v.object({
        path: v.string(),
        sheet: v.optional(v.string()),
        decimal: v.optional(v.picklist(["point", "comma"])),
        dates: v.optional(v.picklist(["dmy", "mdy"])),
      }),
      effects: ["write"],
      idempotent: true,
      ports,
      async execute({ path, ...hints }, ctx): Promise<Loaded> {
        const { files } = portsFor(ctx);
        if (((await files.stat(path))?.size ?? 0) > MAX_FILE_MB * 1e6)
          throw new VictorError("file_too_large", `"${path}" has over ${MAX_FILE_MB} MB.`);
        const read = await readTable(path, await files.read(path), hints);
        const table = await tableFor(ctx, await files.resolve(path), hints.sheet);
        const columns = read.columns.map(
          ({ name, type }) => `"${name}" ${type === "number" ? "REAL" : "TEXT"}`,
        );
        await query(ctx, `DROP TABLE IF EXISTS "${table}"`, { write: true });
        await query(ctx, `CREATE TABLE "${table}" (${columns.join(", ")})`, { write: true });
        const cells = columns.map((_, index) => `value ->> ${index}`).join(", ");
        await query(ctx, `INSERT INTO "${table}" SELECT ${cells} FROM json_each(?)`, {
          write: true,
          params: [JSON.stringify(read.rows)],
        });
        return { table, rows: read.rows.length, columns: statisticsOf(read), notes: read.notes };
      },
    }),
    tool({
      name: "query_tables",
      description: "Run one SELECT, in SQLite's SQL, on the loaded tables.",
      input: v.object({ sql: v.string() }),
      effects: ["read"],
      ports,
      execute: ({ sql }, ctx) => ask(ctx, sql, SHOWN_ROWS),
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
        save(ctx, path, sql, CHART_POINTS, (columns, rows) => {
          const points = rows
            .filter(([, value]) => value !== null)
            .map(([label, value]) => [label ?? "", value] as [string, number]);
          if (columns.length !== 2 || !points.length || !points.every(([, value]) => Number.isFinite(value)))
            throw new Error("The query must give rows of two columns, the second a number.");
          return chartOf(kind, title, columns, points);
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
          // Its own pattern misses a formula of several lines. The mark tells Excel that the file is UTF-8.
          return `\ufeff${Papa.unparse([columns, ...rows], { escapeFormulae: /^\s*[=+\-@]|^[\t\r]/ })}\r\n`;
        }),
    }),
  ];
}

function statisticsOf({ columns, rows }: Table): Loaded["columns"] {
  const rounded = (value: number) => Number(Math.abs(value) < 100 ? value.toPrecision(6) : value.toFixed(4));
  const entries = columns.map(({ name, type }, index) => {
    const values = rows.flatMap((row) => row[index] ?? []);
    const common = { type, missing: rows.length - values.length };
    if (type === "text")
      return [
        name,
        {
          ...common,
          distinct: new Set(values).size,
          examples: [...new Set(values)].slice(0, 3).map((text) => `${text}`.slice(0, 40)),
        },
      ];
    const sorted = values.toSorted((a, b) => (a < b ? -1 : Number(a > b))) as number[];
    const range = { ...common, min: sorted[0], max: sorted.at(-1) };
    if (type === "date") return [name, range];
    const { length } = sorted;
    const mean = sorted.reduce((sum, value) => sum + value, 0) / length;
    const median = ((sorted[(length - 1) >> 1] as number) + (sorted[length >> 1] as number)) / 2;
    const deviation =
      length > 1
        ? rounded(Math.sqrt(sorted.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (length - 1)))
        : null;
    return [name, { ...range, mean: rounded(mean), median: rounded(median), deviation }];
  });
  return Object.fromEntries(entries);
}
