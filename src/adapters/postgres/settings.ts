// What an address asks for. The driver would pass over a parameter that it does not know, such as "sslMode".
import type { ClientConfig } from "pg";
import { getOwn } from "../../core/json.js";
import { badAddress, isPostgres } from "./address.js";

type Rule = [pattern: RegExp, what: string];

const OF_THE_DRIVER = `host port user password options application_name ssl sslmode sslcert sslkey sslrootcert
  sslnegotiation uselibpqcompat statement_timeout lock_timeout idle_in_transaction_session_timeout`.split(
  /\s+/,
);
/** A pooler is noticed without `pgbouncer=true`, which hosts put in their addresses. */
const OURS = ["schema", "connect_timeout", "channel_binding", "pgbouncer"];
const oneOf = (words: string): Rule => [
  new RegExp(`^(?:${words.replaceAll(", ", "|")})$`),
  `one of ${words}`,
];
/** The driver would read "30s" as 30 ms. */
const MILLISECONDS: Rule = [/^\d{1,9}$/, "a number of milliseconds"];
const VALUES: Record<string, Rule> = {
  sslmode: oneOf("disable, prefer, require, verify-ca, verify-full, no-verify"),
  channel_binding: oneOf("disable, prefer, require"),
  connect_timeout: [/^\d{1,6}$/, "a number of seconds"],
  statement_timeout: MILLISECONDS,
  lock_timeout: MILLISECONDS,
  idle_in_transaction_session_timeout: MILLISECONDS,
};

export function settingsOf(given: unknown): ClientConfig {
  const url = typeof given === "string" ? given.trim() : "";
  if (!isPostgres(url)) throw badAddress(url ? "It has no quotes or prefix." : "Is its variable set?");
  // The address of a Unix socket has no host.
  const parsable = url.replace("@/", "@socket/");
  if (url.includes("#") || !URL.canParse(parsable) || new URL(parsable).pathname.includes("@"))
    throw badAddress('In a password, write "#", "/" and "?" as %23, %2F and %3F.');
  const query = new URL(parsable).searchParams;
  const unknown = [...query.keys()].find((key) => ![...OF_THE_DRIVER, ...OURS].includes(key));
  if (unknown !== undefined) {
    const named = /^\w+$/.test(unknown) ? `"${unknown}"` : "one that it has";
    throw badAddress(
      `It takes these parameters, and not ${named}: ${[...OF_THE_DRIVER, ...OURS].join(", ")}.`,
    );
  }
  for (const [key, value] of query) {
    const [pattern, what] = getOwn(VALUES, key) ?? [/./, "not empty"];
    if (query.getAll(key).length > 1) throw badAddress(`It has ${key} twice.`);
    if (!pattern.test(value)) throw badAddress(`Its ${key} is ${what}.`);
  }
  if (query.get("channel_binding") === "require" && (query.get("sslmode") ?? "disable") === "disable")
    throw badAddress("Its channel_binding needs TLS, so give an sslmode too.");

  const schema = query.get("schema");
  if (schema) {
    const name = `"${schema.replaceAll('"', '""')}"`.replace(/[\\\s]/g, "\\$&");
    query.set("options", `${query.get("options") ?? ""} -c search_path=${name}`.trim());
  }
  return {
    connectionString: schema ? `${url.split("?")[0]}?${query}` : url,
    connectionTimeoutMillis: Number(query.get("connect_timeout") ?? 30) * 1000,
    enableChannelBinding: (query.get("channel_binding") ?? "disable") !== "disable",
    keepAlive: true,
    fallback_application_name: "victor-edge",
  };
}
