import { type LibsqlClient, libsqlDriver } from "../../src/adapters/sql/libsql.js";
import { sqlStore } from "../../src/adapters/sql/store.js";
import { invalidArgument } from "../../src/core/errors.js";
import type { Store } from "../../src/core/ports/store.js";
import { type D1Binding, d1Driver } from "./d1.js";
import { type ObjectStorage, objectDriver } from "./object-storage.js";

/** A D1 binding, a Durable Object's `ctx` or `ctx.storage`, or a client from `@libsql/client/web`. */
export type StoreSource = D1Binding | ObjectStorage | { readonly storage: ObjectStorage } | LibsqlClient;

/** Opens a store, and creates its tables the first time. After that it costs one query, so open it per request. */
export async function openStore(source: StoreSource): Promise<Store> {
  if (typeof source === "object" && source !== null) {
    if ("prepare" in source) return sqlStore(d1Driver(source), { name: "on D1" });
    if ("execute" in source) return sqlStore(libsqlDriver(source), { name: "on the libSQL server" });
    if ("transactionSync" in source) return sqlStore(objectDriver(source), { name: "of the Durable Object" });
    if ("storage" in source) return openStore(source.storage);
  }
  throw invalidArgument(
    "In a Worker, openStore needs a D1 binding (is it in your Wrangler configuration?), a Durable Object's ctx.storage, " +
      'or createClient({ url, authToken }) from "@libsql/client/web".',
  );
}
