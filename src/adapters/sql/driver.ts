export interface Statement {
  sql: string;
  /** For its `?` marks. At most 100, the limit of D1 and Durable Objects. */
  args: readonly (string | number | null)[];
}

export type Row = Readonly<Record<string, unknown>>;

/** The little that libSQL, D1, Durable Object SQLite and sqlite-wasm have in common. */
export interface SqlDriver {
  /** For a server that caps its responses: about how much to read at a time. It must be over one row's 1.5 MB. */
  readonly pageBytes?: number;
  execute(statement: Statement): Promise<Row[]>;
  /** Runs the statements in one write transaction, and returns the rows of each. */
  batch(statements: readonly Statement[]): Promise<Row[][]>;
  close(): Promise<void>;
}

/** A statement whose values are all bound, so that none is ever read as SQL. */
export function sql(text: TemplateStringsArray, ...args: Statement["args"]): Statement {
  return { sql: text.join("?"), args };
}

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
