// What an address asks for. The driver would pass over a parameter that it does not know, such as "sslMode".
import type { ClientConfig } from "pg";
import { badAddress, isPostgres } from "./address.js";

const OF_THE_DRIVER = `host port user password options application_name ssl sslmode sslcert sslkey sslrootcert
  sslnegotiation uselibpqcompat statement_timeout lock_timeout idle_in_transaction_session_timeout`.split(
  /\s+/,
);
/** A pooler is noticed without `pgbouncer=true`, which hosts put in their addresses. */
const OURS = ["schema", "connect_timeout", "channel_binding", "pgbouncer"];
const SSL_MODES = ["disable", "prefer", "require", "verify-ca", "verify-full", "no-verify"];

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
  if (!SSL_MODES.includes(query.get("sslmode") ?? "disable"))
    throw badAddress(`Its sslmode is one of ${SSL_MODES.join(", ")}.`);
  const seconds = query.get("connect_timeout") ?? "30";
  if (!/^\d{1,6}$/.test(seconds)) throw badAddress("Its connect_timeout is a number of seconds.");

  const schema = query.get("schema");
  if (schema) {
    const name = `"${schema.replaceAll('"', '""')}"`.replace(/[\\\s]/g, "\\$&");
    query.set("options", `${query.get("options") ?? ""} -c search_path=${name}`.trim());
  }
  return {
    connectionString: schema ? `${url.split("?")[0]}?${query}` : url,
    connectionTimeoutMillis: Number(seconds) * 1000,
    enableChannelBinding: (query.get("channel_binding") ?? "disable") !== "disable",
    keepAlive: true,
    fallback_application_name: "victor-edge",
  };
}
