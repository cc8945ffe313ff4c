export interface Statement {
  sql: string;
  /** For its `?` marks. At most 100, the limit of D1 and Durable Objects. */
  args: readonly (string | number | null)[];
}

export type Row = Readonly<Record<string, unknown>>;

/** Where a database's SQL differs from SQLite's. */
export interface Dialect {
  /** The time by which leases end, in milliseconds since 1970. */
  now(): Statement | number;
  /** Ends a SELECT whose rows no other writer may change before the transaction is over. */
  lockingRows: Statement;
  /** Rewrites a statement that makes or changes a table. */
  tables(text: string): string;
  /** What its first schema has besides. */
  moreTables: readonly Statement[];
}

/** SQLite has one writer at a time, on the clock of its process. */
const SQLITE: Dialect = {
  now: () => Date.now(),
  lockingRows: { sql: "", args: [] },
  tables: (text) => text,
  moreTables: [],
};

export const dialectOf = ({ dialect = SQLITE }: SqlDriver) => dialect;

/** The little that libSQL, D1, Durable Object SQLite, sqlite-wasm and Postgres have in common. */
export interface SqlDriver {
  readonly dialect?: Dialect;
  /** For a server that caps its responses: about how much to read at a time. It must be over one row's 1.5 MB. */
  readonly pageBytes?: number;
  execute(statement: Statement): Promise<Row[]>;
  /** Runs the statements in one write transaction, and returns the rows of each. Those with the same `lock` take turns. */
  batch(statements: readonly Statement[], lock?: string): Promise<Row[][]>;
  close(): Promise<void>;
}

/** A statement whose values are all bound, so that none is ever read as SQL. Another statement in it is a part of its text. */
export function sql(
  text: TemplateStringsArray,
  ...values: (Statement["args"][number] | Statement)[]
): Statement {
  const statement = { sql: text[0] as string, args: [] as Statement["args"][number][] };
  values.forEach((value, index) => {
    const part = typeof value === "object" && value ? value : { sql: "?", args: [value] };
    statement.sql += part.sql + text[index + 1];
    statement.args.push(...part.args);
  });
  return statement;
}

/** Stands for no limit. */
export const ALL = Number.MAX_SAFE_INTEGER;

/** Three bytes a character at most, which stays under the 2 MB that D1 and Durable Objects allow a row. */
const PART_LENGTH = 500_000;

/** Cuts text into the bodies of its rows, never inside a surrogate pair. */
export function splitText(text: string, length = PART_LENGTH): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    const splitsPair = (text.codePointAt(start + length - 1) ?? 0) > 0xffff;
    const end = start + length + (splitsPair ? 1 : 0);
    parts.push(text.slice(start, end));
    start = end;
  }
  return parts;
}

/** Joins rows that are ordered by `part`, and gives the first row of each value with the whole of its text. */
export function joinParts(rows: readonly Row[]): { row: Row; text: string }[] {
  const values: { row: Row; text: string }[] = [];
  for (const row of rows) {
    const last = values.at(-1);
    if (last && row.part !== 0) last.text += row.body as string;
    else values.push({ row, text: row.body as string });
  }
  return values;
}

/** Sorts after all text that starts with `prefix`. LIKE would need escapes, and D1 refuses long patterns. */
export function endOfPrefix(prefix: string): string {
  return `${prefix}\u{10FFFF}\u{10FFFF}`;
}
