// Postgres's failures by their codes, since its messages come in the server's language.
import { messageOf, VictorError } from "../../core/errors.js";

/** https://www.postgresql.org/docs/current/errcodes-appendix.html */
const KNOWN: [codes: RegExp, code: string, advice: string][] = [
  [/^28/, "store_unreadable", "refused the user or the password"],
  [/^3D000$/, "store_unreadable", "does not exist. Create it first"],
  [
    /^(?:42501|3F000)$/,
    "store_unreadable",
    "does not let this user make or use its tables. Check that the schema exists, and grant that on it",
  ],
  [/^25006$/, "store_unreadable", "can only be read. Connect to the primary server"],
  [/^22P05$/, "store_unreadable", "cannot hold all text. Use a database whose encoding is UTF8"],
  [/^53100$/, "store_full", "is full. Free some space, then resume: what was stored is intact"],
  [
    /^54000$/,
    "invalid_argument",
    "cannot index so long a name. A record's namespace and key have about 2,600 bytes together",
  ],
  [/^22021$/, "invalid_argument", "cannot hold a name that has the character NUL"],
  [/^42P01$/, "store_unreadable", "has no such table"],
];

const codeOf = (error: unknown) => `${(error as { code?: unknown } | undefined)?.code ?? ""}`;

/**
 * Whether the same work may succeed in a moment: the connection was lost, the server is restarting or has no
 * connection free, or another transaction came first. An error with no `severity` did not come from the server.
 */
export const isPassing = (error: unknown) =>
  !(error as { severity?: string } | undefined)?.severity ||
  /^(?:08|57P0[1-35]$|53300$|40001$|40P01$)/.test(codeOf(error));

/** With no `name` it leaves the address out, since a server's clients may get to see the message. */
export function postgresFailure(error: unknown, name?: string): VictorError {
  if (error instanceof VictorError) return error;
  const lacksPassword = /password must be a string/.test(messageOf(error));
  const [, code = "store_failed", advice = isPassing(error) ? "cannot be reached" : "failed"] =
    KNOWN.find(([codes]) => codes.test(lacksPassword ? "28" : codeOf(error))) ?? [];
  const said = lacksPassword ? "No password was given" : messageOf(error);
  const cause = !name && (error as { syscall?: string }).syscall ? codeOf(error) : said;
  return new VictorError(code, `The database ${name ? `${name} ` : ""}${advice}. (${cause})`, {
    cause: error,
    retryable: code === "store_failed",
  });
}
