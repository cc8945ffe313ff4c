import { ulid } from "ulid";
import { keyedQueue } from "../../core/async.js";
import { invalidArgument } from "../../core/errors.js";
import { type Json, toJson } from "../../core/json.js";
import type { Records } from "../../core/ports/store.js";
import { ALL, endOfPrefix, joinParts, type SqlDriver, type Statement, splitText, sql } from "./driver.js";
import { RECORDS, readRows } from "./pages.js";

export function sqlRecords(driver: SqlDriver): Records {
  // Updates of one key take turns here, so that only other processes can make one start again.
  const inOrder = keyedQueue();

  const read = async (namespace: string, key: string) => {
    const [found] = joinParts(
      await readRows(driver, RECORDS, sql`namespace = ${namespace} AND key = ${key}`),
    );
    return found && { revision: found.row.revision as string, value: JSON.parse(found.text) as Json };
  };

  return {
    get: async (namespace, key) => (await read(namespace, key))?.value,

    async list(namespace, { prefix = "", after, limit = ALL } = {}) {
      // One lower bound, which is where the look into the index begins.
      const start =
        after !== undefined && !isBefore(after, prefix) ? sql`key > ${after}` : sql`key >= ${prefix}`;
      const rows = await readRows(
        driver,
        RECORDS,
        sql`namespace = ${namespace} AND key IN (
          SELECT key FROM victor_records WHERE namespace = ${namespace} AND part = 0
            AND ${start} AND key < ${endOfPrefix(prefix)}
          ORDER BY key LIMIT ${limit})`,
      );
      return joinParts(rows).map(({ row, text }) => [row.key as string, JSON.parse(text)]);
    },

    async write(namespace, changes) {
      const revision = ulid();
      const statements = [...changes].flatMap(([key, value]) => [
        sql`DELETE FROM victor_records WHERE namespace = ${namespace} AND key = ${key}`,
        ...bodiesOf(key, value).map(
          (body, part) =>
            sql`INSERT INTO victor_records VALUES (${namespace}, ${key}, ${part}, ${revision}, ${body})`,
        ),
      ]);
      if (statements.length) await driver.batch(statements, namespace);
    },

    update: (namespace, key, change) =>
      inOrder(`${namespace}\n${key}`, async () => {
        for (;;) {
          const current = await read(namespace, key);
          const value = change(current?.value);
          const [seen] = await driver.batch(
            swap(namespace, key, current?.revision ?? null, bodiesOf(key, value)),
            namespace,
          );
          if (seen?.[0]?.revision === current?.revision) return value;
        }
      }),

    async namespaces() {
      // Each step is one look into the index, where DISTINCT would visit every record.
      const rows = await driver.execute(sql`WITH RECURSIVE found (name) AS (
          SELECT min(namespace) FROM victor_records
          UNION ALL
          SELECT (SELECT min(namespace) FROM victor_records WHERE namespace > name) FROM found WHERE name IS NOT NULL)
        SELECT name FROM found WHERE name IS NOT NULL`);
      return rows.map(({ name }) => name as string);
    },
  };
}

/** In the order of code points, which is that of the database's bytes. */
function isBefore(one: string, other: string): boolean {
  let at = 0;
  while (at < other.length && one[at] === other[at]) at++;
  return (one.codePointAt(at) ?? -1) < (other.codePointAt(at) ?? -1);
}

function bodiesOf(key: string, value: Json | undefined): string[] {
  if (/[\0\p{Cs}]/u.test(key)) throw invalidArgument("A record's key must be well-formed text with no NUL.");
  return value === undefined ? [] : splitText(JSON.stringify(toJson(value, key)));
}

/** Replaces a record only if it is at `expected`. The first statement gives the revision that it was at. */
function swap(namespace: string, key: string, expected: string | null, bodies: string[]): Statement[] {
  const revision = ulid();
  return [
    sql`SELECT revision FROM victor_records WHERE namespace = ${namespace} AND key = ${key} AND part = 0`,
    // The new rows go in under negative parts, where they cannot meet the old ones, and then take their place.
    ...bodies.map(
      (
        body,
        part,
      ) => sql`INSERT INTO victor_records SELECT ${namespace}, ${key}, ${-1 - part}, ${revision}, ${body}
        WHERE ${expected ?? ""} = coalesce((SELECT revision FROM victor_records
          WHERE namespace = ${namespace} AND key = ${key} AND part = 0), '')`,
    ),
    sql`DELETE FROM victor_records WHERE namespace = ${namespace} AND key = ${key} AND revision = ${expected}`,
    sql`UPDATE victor_records SET part = -1 - part WHERE namespace = ${namespace} AND key = ${key} AND part < 0`,
  ];
}
