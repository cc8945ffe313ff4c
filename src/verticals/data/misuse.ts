// SQLite takes any text for a number: it sums "1,200" as 1 and "36:30" as 36, and sorts "9" after "10".
// This finds the usual ways in which a query would do that to a column whose cells look like values.

import { isNamedAsKey } from "./codes.js";
import type { Table } from "./table.js";

export interface StoredColumn {
  table: string;
  name: string;
  /** As `declaredType` gave it. */
  declared: string;
}

/** A column's type in SQLite. One that has TEXT in it holds text, and the other words mark it for `checkQuery`. */
export function declaredType({ name, type, isMixed, hasTimes }: Table["columns"][number]): string {
  // Whole amounts are reals, since a division of integers drops the remainder. A key is not, or as text it would be "2025.0".
  if (type === "number") return isNamedAsKey(name) ? "INTEGER" : "REAL";
  return `${isMixed ? "MIXED " : ""}${hasTimes ? "CLOCK " : ""}${type === "text" ? "" : `${type.toUpperCase()} `}TEXT`;
}

const codeOf = (sql: string) => sql.replace(/'[^']*'|--.*|\/\*[\s\S]*?\*\//g, "''").toLowerCase();
/** Names are made of letters, digits and underscores, so they need no escapes. */
const word = (name: string) => `["\`[]?(?<![\\p{L}\\p{N}_])${name}(?![\\p{L}\\p{N}_])["\`\\]]?`;

export const mentions = (sql: string, name: string) => new RegExp(word(name), "u").test(codeOf(sql));

/** Throws if the query calculates with, or orders by, a column for which that gives a wrong result. */
export function checkQuery(sql: string, columns: readonly StoredColumn[]): void {
  const code = codeOf(sql);
  const has = (pattern: string) => new RegExp(pattern, "u").test(code);

  if (has("(?<!cast\\s*\\(\\s*)\\bstrftime\\s*\\([^()]*\\)\\s*(?:[<>!]?=|[<>]|between\\s|in\\s*\\()\\s*\\d"))
    throw new Error(
      "strftime() gives text, which never equals a number. Compare it with text, such as '01'.",
    );

  for (const { table, name, declared } of columns) {
    if (!code.includes(name) || !mentions(sql, table)) continue;
    if (
      /^\d+$/.test(name) &&
      has(`\\b(?:sum|avg|total|min|max)\\s*\\(\\s*${name}\\s*\\)|\\bselect\\s+${name}\\s`)
    )
      throw new Error(`Without quotes, ${name} is a number. Write "${name}" for the column.`);
    if (!declared.includes("TEXT")) continue;
    const column = `(?:[\\p{L}\\p{N}_"]+\\.)?${word(name)}`;
    const sums = `\\b(?:sum|avg|total|round|abs)\\s*\\(\\s*(?:distinct\\s+|(?:coalesce|ifnull)\\s*\\(\\s*)?${column}\\s*[,)]`;
    const calculates = [sums, `${column}\\s*[-+*/](?!>)`, `[-+*/]\\s*${column}(?!\\s*\\()`];
    const comparesWithNumber = `${column}\\s*(?:[<>]=?|=|between\\s)\\s*-?\\d`;
    if (declared.includes("DATE") && [...calculates, comparesWithNumber].some(has))
      throw new Error(
        `The column ${name} of ${table} holds dates as text, such as '2026-01-31'. Use julianday(), date() or strftime() to calculate with them.`,
      );
    const withOtherDate = `${column}\\s*(?:[<>!]?=|[<>]|between)\\s*'(?!\\d{4}(?:-|'))\\d`;
    if (declared.includes("DATE") && new RegExp(withOtherDate, "u").test(sql.toLowerCase()))
      throw new Error(
        `The column ${name} of ${table} holds dates such as '2026-01-31'. Write the query's dates so too.`,
      );
    const withWholeDay = `${column}\\s*(?:<=|!?=|<?>|between\\s*'[^']*'\\s*and)\\s*'\\d{4}-\\d\\d-\\d\\d'`;
    if (declared.includes("CLOCK") && new RegExp(withWholeDay, "u").test(sql.toLowerCase()))
      throw new Error(
        `The column ${name} of ${table} has times of day too. Compare date(${name}) with a day.`,
      );
    const converts = [
      `\\bcast\\s*\\(\\s*${column}\\s+as\\s+(?!text)`,
      `${column}\\s*(?:[<>]=?|between\\s)\\s*-?\\d`,
    ];
    const orders = [
      `\\b(?:min|max)\\s*\\(\\s*${column}\\s*\\)`,
      `\\border\\s+by\\s+(?:[^()]*,\\s*)?${column}(?!\\s*\\()`,
      `${column}\\s*(?:<(?!>)|>|between\\b)`,
    ];
    const wrong = [
      ...calculates,
      ...(/MIXED|TIME/.test(declared) ? converts : []),
      ...(declared.includes("MIXED") ? orders : []),
    ];
    if (wrong.some(has))
      throw new Error(
        `The column ${name} of ${table} is text, so this would give a wrong result. Load the table again with types {"${name}": "number"}, or "date", which makes NULL of any other cell. With "text", it can be sorted and cast as it is.`,
      );
  }
}
