import type { Context } from "hono";
import * as v from "valibot";
import { invalidArgument } from "../../core/errors.js";
import { pinned, shownTo } from "./approvals.js";
import type { Listed, Waiting } from "./collection.js";
import type { ServerEnv } from "./options.js";
import { checked, readBody } from "./protocol.js";
import { checkStaff, isTrusted, ownerFor } from "./roles.js";
import type { Route } from "./routes.js";

const number = (most: number) =>
  v.optional(v.pipe(v.string(), v.digits(), v.transform(Number), v.maxValue(most)));
const PAGE = v.object({ limit: number(200), offset: number(1e9) });
const LIST = v.object({
  ...PAGE.entries,
  prefix: v.optional(v.string()),
  search: v.optional(v.pipe(v.string(), v.trim(), v.maxLength(500))),
  before: v.optional(v.string()),
  status: v.optional(v.picklist(["running", "paused", "done", "stopped", "failed"])),
});
const PURGE = v.strictObject({
  olderThanMs: v.pipe(v.number(), v.minValue(0)),
  owner: v.optional(v.string()),
});
const DEFAULT_LIMIT = 50;

export function collectionRoutes(): Route[] {
  return [
    { method: "get", path: "/threads", summary: "List threads, the latest first", query: LIST, handle: list },
    {
      method: "get",
      path: "/waiting",
      summary: "List the threads of every owner that wait for a person, with their interrupts",
      query: PAGE,
      handle: waiting,
    },
    {
      method: "delete",
      path: "/owners/:owner",
      summary: "Delete every thread and memory of one owner",
      handle: erase,
    },
    {
      method: "post",
      path: "/purge",
      summary: "Delete the threads that have been idle for a time",
      body: PURGE,
      handle: purge,
    },
  ];
}

async function list(c: Context<ServerEnv>): Promise<Response> {
  const { owner, permissions } = c.var.threads;
  const query = { limit: DEFAULT_LIMIT, ...checked(LIST, c.req.query()) };
  const threads: Listed[] = [];
  if (query.offset && (query.before || query.search))
    throw invalidArgument(
      '"offset" does not go with "before" or "search". For the next page, pass "next" as "before".',
    );
  const found = await c.var.collection.list(owner, query);
  for (const listed of found.threads)
    if (await permissions.allows({ action: "read", owner, thread: listed.thread })) threads.push(listed);
  return c.json({ threads, next: found.next });
}

async function waiting(c: Context<ServerEnv>): Promise<Response> {
  const { caller, collection } = c.var;
  const { permissions } = c.var.threads;
  checkStaff(caller);
  const threads: Waiting[] = [];
  for (const found of await collection.waiting({ limit: DEFAULT_LIMIT, ...checked(PAGE, c.req.query()) })) {
    const place = { owner: found.owner, thread: found.thread };
    // Other code on the store may have threads with no owner, which a caller who has one cannot name.
    const isOutOfReach = found.owner === undefined && c.var.threads.owner !== undefined;
    if (isOutOfReach || !(await permissions.allows({ ...place, action: "read" }))) continue;
    const interrupts = found.interrupts.map(async (interrupt) => ({
      ...(await shownTo(permissions, place, interrupt)),
      id: (await pinned(interrupt)).id,
    }));
    threads.push({ ...found, interrupts: await Promise.all(interrupts) });
  }
  return Response.json({ threads });
}

async function erase(c: Context<ServerEnv>): Promise<Response> {
  const owner = ownerFor(c.var.caller, c.req.param("owner")) as string;
  await c.var.threads.permissions.check({ action: "erase", owner });
  return c.json({ deleted: await c.var.collection.erase(owner) });
}

async function purge(c: Context<ServerEnv>): Promise<Response> {
  const { caller, collection, threads } = c.var;
  const { olderThanMs, owner: named } = await readBody(c.req.raw, PURGE);
  const owner = named === undefined && isTrusted(caller) ? undefined : ownerFor(caller, named);
  await threads.permissions.check({ action: "purge", owner });
  return c.json({ deleted: await collection.purge(olderThanMs, owner) });
}
