import { messageOf, VictorError } from "../../core/errors.js";
import { dialectOf, type SqlDriver, type Statement, sql } from "./driver.js";

/**
 * Each list takes the schema one version forward. Once released, a list never changes. Tables with large
 * bodies keep their rowid, since an index page spills any row of over about 1 KB to a page of its own.
 */
function migrations(): Statement[][] {
  return [
    [
      sql`CREATE TABLE victor_migrations (version INTEGER PRIMARY KEY)`,
      sql`CREATE TABLE victor_threads (
        thread TEXT PRIMARY KEY, epoch TEXT, expires_at INTEGER NOT NULL,
        status TEXT, created_at INTEGER, updated_at INTEGER
      ) WITHOUT ROWID`,
      sql`CREATE INDEX victor_threads_by_status ON victor_threads (status, updated_at)`,
      sql`CREATE TABLE victor_commits (
        thread TEXT NOT NULL, position INTEGER NOT NULL, part INTEGER NOT NULL,
        count INTEGER NOT NULL, epoch TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (thread, position, part)
      )`,
      sql`CREATE TABLE victor_records (
        namespace TEXT NOT NULL, key TEXT NOT NULL, part INTEGER NOT NULL,
        revision TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (namespace, key, part)
      )`,
    ],
    // How long the lease was taken for, by which one that ends too far in the future is known.
    [sql`ALTER TABLE victor_threads ADD COLUMN ttl_ms INTEGER`],
  ];
}

/** The schema's version, or 0 for a database that has none. A newer one is refused. Nothing is written. */
export async function schemaVersion(driver: SqlDriver, name: string): Promise<number> {
  // One query, since a Worker opens its store for each request.
  const [row] = await driver
    .execute(sql`SELECT max(version) AS version FROM victor_migrations`)
    .catch((error) => {
      if (/no such table/i.test(messageOf(error))) return [];
      throw error;
    });
  const version = Number(row?.version ?? 0);
  const known = migrations().length;
  if (version > known) {
    throw new VictorError(
      "unsupported_format",
      `The database ${name} has schema ${version}, and this version knows ${known}. Upgrade victor-edge to open it.`,
    );
  }
  return version;
}

/** Brings the schema up to date from `version`. Several processes may try at once. */
export async function migrate(driver: SqlDriver, name: string, version: number): Promise<void> {
  const { tables, moreTables } = dialectOf(driver);
  for (const [index, statements] of migrations().entries()) {
    if (index < version) continue;
    try {
      const own = statements.map(({ sql: text, args }) => ({ sql: tables(text), args }));
      const done = sql`INSERT INTO victor_migrations VALUES (${index + 1})`;
      await driver.batch([...own, ...(index ? [] : moreTables), done], "migrations");
    } catch (error) {
      if ((await schemaVersion(driver, name)) <= index) throw error;
    }
  }
}
