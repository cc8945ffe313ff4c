import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import { secretLimits } from "../../core/agent/secret-files.js";
import type { Tool } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { Shell } from "../../core/ports/shell.js";
import { shorten } from "../excerpt.js";
import { isFixed, writablePath } from "../files/change.js";
import { find } from "../files/find.js";
import { type Bench, counted, fitted, maybeText, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";

const MAX_ROWS = 200;
const MAX_CELL_CHARS = 300;

/** One SQL statement that the database tools ask a `Database` to run, with its limits. */
export interface Query {
  /** If the `Database` has `isFiles`: the resolved path of the file to query. */
  path?: string;
  /** The shell of the workspace, if it has one. */
  shell?: Shell;
  /** One statement. With none, the database describes its tables. */
  sql?: string;
  /** The values for the statement's `?` marks. */
  params: readonly Json[];
  /** Unless this is set, the database itself must refuse to change anything. */
  write: boolean;
  /** The most rows that the database may return. */
  maxRows: number;
  timeoutMs: number;
  signal: AbortSignal;
}

/**
 * Runs SQL for the tools `query_database` and `change_database`. Write one to connect them to a database of
 * your own.
 */
export interface Database {
  /** Whether each query names a file in the workspace. */
  readonly isFiles?: boolean;
  /** Runs one statement, and returns its columns and rows, or how many rows it `changed`. */
  query(query: Query): Promise<{ columns: string[]; rows: Json[][]; changed?: number }>;
}

export interface DatabaseOptions extends WorkspaceOptions {
  /** Adds the tool `query_database`, which only reads. */
  database: Database;
  /** Adds the tool `change_database`. */
  allowDatabaseWrites?: boolean;
}

const fieldsFor = ({ isFiles }: Database) => ({
  ...(isFiles && { path: v.string() }),
  params: v.optional(v.array(v.union([v.string(), v.number(), v.null()]))),
});

type Input = { path?: string; sql?: string; params?: Json[] };

export function databaseTools(options: DatabaseOptions): Tool[] {
  const { database } = options;
  const { isHidden } = secretLimits(options.secretFiles);
  async function run({ path, sql, params = [] }: Input, bench: Bench, write: boolean) {
    const { files, shell, ctx, timeoutMs } = bench;
    const found = path === undefined ? undefined : (await find(files, path)).path;
    // The query's own process opens the file, on a shell that may keep to no limits. The port refuses it.
    if (found && isHidden(found)) await files.read(found);
    if (found && write && (await isFixed(files, await writablePath(files, found))))
      throw new VictorError("protected_path", `"${path}" may not be changed by this call.`);
    const query = {
      path: found,
      shell,
      sql: sql?.trim() || undefined,
      params,
      write,
      maxRows: MAX_ROWS + 1,
      timeoutMs,
      signal: ctx.signal,
    };
    const { columns, rows, changed = 0 } = await database.query(query);
    if (!columns.length) return `Changed ${counted(changed, "row")}.`;

    const cellLimit = query.sql ? MAX_CELL_CHARS : Infinity;
    const short = (cell: Json) => (typeof cell === "string" ? shorten(cell, cellLimit) : cell);
    const lines = [columns, ...rows.slice(0, MAX_ROWS)].map((row) => JSON.stringify(row.map(short)));
    const hint = "Narrow or aggregate the query.";
    const text = lines.join("\n") + (rows.length ? "" : "\n[No rows.]");
    if (text.length > bench.maxOutputChars || rows.length <= MAX_ROWS) return fitted(text, bench, hint);
    return text + remark(ctx, { pruned: `There are more than ${MAX_ROWS} rows.`, hint });
  }

  const reading = workspaceTool(options, {
    name: "query_database",
    description: "Run one read-only SQL statement, with ? for each of params. With no sql, list the tables.",
    input: v.object({ ...fieldsFor(database), sql: maybeText() }),
    effects: ["read"],
    execute: (input, bench) => run(input as Input, bench, false),
  });
  const writing = workspaceTool(options, {
    name: "change_database",
    description: "Run one SQL statement that changes the database, with ? for each of params.",
    input: v.object({ ...fieldsFor(database), sql: v.pipe(v.string(), v.nonEmpty()) }),
    effects: ["write"],
    preview: ({ path, sql, params }) =>
      [path, sql, params && JSON.stringify(params)].filter(Boolean).join("\n"),
    execute: (input, bench) => run(input as Input, bench, true),
  });
  return options.allowDatabaseWrites ? [reading, writing] : [reading];
}
