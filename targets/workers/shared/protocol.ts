// How an object asks another for the records that all threads share.
import { digestOf } from "../../../src/core/digest.js";
import type { Json } from "../../../src/core/json.js";
import type { Records } from "../../../src/core/ports/store.js";
import type { ObjectId, ObjectNamespace } from "./namespace.js";

/** An update is a `lock`, which gives the value, and then a `commit` or an `unlock`. */
export type Call = { namespace: string } & (
  | { method: "get"; key: string }
  | { method: "list"; query?: Parameters<Records["list"]>[1] }
  | { method: "write"; changes: { key: string; value?: Json }[] }
  | { method: "lock"; key: string; holdMs: number }
  | { method: "commit"; ticket: string; value?: Json }
  | { method: "unlock"; ticket: string }
);

/** A namespace goes to one of 64 objects by its digest. These names find what is stored, so they must never change. */
const SHARDS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const nameOf = (shard: string) => `victor.shared:${shard}`;

export const shardOf = async (namespace: string) => nameOf((await digestOf(namespace)).charAt(0));

/** Also by the id, since an object is not always told its name. */
export const isShard = (objects: ObjectNamespace, id: ObjectId) =>
  [...SHARDS]
    .map(nameOf)
    .some((name) => name === id.name || objects.idFromName?.(name).toString() === id.toString());

/**
 * A Worker may forward a client's request whole, to an object that the client names. So a call is marked in
 * `cf`, the one part of a request that only the platform and a Worker's own code can set.
 */
const MARK = "victorSharedRecords";

export const requestOf = (call: Call) =>
  new Request("http://object/records", {
    method: "POST",
    body: JSON.stringify(call),
    cf: { [MARK]: true },
  } as RequestInit);

export const isCall = (request: Request) => (request as { cf?: Record<string, unknown> }).cf?.[MARK] === true;
