import { type LibsqlClient, libsqlDriver } from "../../src/adapters/sql/libsql.js";
import { sqlStore } from "../../src/adapters/sql/store.js";
import { invalidArgument } from "../../src/core/errors.js";
import { checkOptions } from "../../src/core/options.js";
import type { Store } from "../../src/core/ports/store.js";
import { type D1Binding, d1Driver } from "./d1.js";
import { type ObjectStorage, objectDriver } from "./object-storage.js";
import { carryOver } from "./shared/carry-over.js";
import type { ObjectId, ObjectNamespace } from "./shared/namespace.js";
import { remoteRecords } from "./shared/remote-records.js";

/** A D1 binding, a Durable Object's `ctx` or `ctx.storage`, or a client from `@libsql/client/web`. */
export type StoreSource = D1Binding | ObjectStorage | { readonly storage: ObjectStorage } | LibsqlClient;

const OF_OBJECT = "of the Durable Object";

/** The options of a Worker's `openStore()`, which are needed only in a Durable Object of your own. */
export interface StoreOptions {
  /** For a Durable Object's `ctx`: the binding of `SharedObject`, where all objects then keep what threads share. */
  shared?: ObjectNamespace;
}

interface ObjectContext {
  readonly id: ObjectId;
  readonly storage: ObjectStorage;
}

/**
 * Opens a store on D1, a Durable Object or a libSQL server, and creates its tables the first time. After that
 * it costs one query, so open it for each request.
 */
export async function openStore(source: StoreSource, options: StoreOptions = {}): Promise<Store> {
  checkOptions("openStore()", options, ["shared"]);
  // One that is given and undefined is a binding that is missing, and each object would count by itself.
  if ("shared" in options) {
    if (!options.shared?.getByName)
      throw invalidArgument(
        "`shared` must be the binding of SharedObject. Is it in your Wrangler configuration?",
      );
    if (!(source as Partial<ObjectContext>)?.storage)
      throw invalidArgument(
        "`shared` is for a Durable Object, and needs its whole `ctx`: openStore(ctx, { shared }).",
      );
    return openSharingStore(source as ObjectContext, options.shared);
  }
  if (typeof source === "object" && source !== null) {
    if ("prepare" in source) return sqlStore(d1Driver(source), { name: "on D1" });
    if ("execute" in source) return sqlStore(libsqlDriver(source), { name: "on the libSQL server" });
    if ("transactionSync" in source) return sqlStore(objectDriver(source), { name: OF_OBJECT });
    if ("storage" in source) return openStore(source.storage);
  }
  throw invalidArgument(
    "In a Worker, openStore needs a D1 binding (is it in your Wrangler configuration?), a Durable Object's ctx.storage, " +
      'or createClient({ url, authToken }) from "@libsql/client/web".',
  );
}

/** An object's store, with the records that threads share in `objects`. With none, using those records fails. */
export async function openSharingStore(
  { id, storage }: ObjectContext,
  objects: ObjectNamespace | undefined,
): Promise<Store> {
  const [driver, shared] = [objectDriver(storage), remoteRecords(objects)];
  const store = await sqlStore(driver, { name: OF_OBJECT, shared });
  if (objects) await carryOver(driver, store.records, shared, id.toString());
  return store;
}
