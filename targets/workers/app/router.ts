import type { Context, Hono } from "hono";
import { ulid } from "ulid";
import { guardedApp, ownerOf, servedPaths } from "../../../src/adapters/http/app.js";
import {
  ACCESS_OPTIONS,
  type AccessOptions,
  SERVED_OPTIONS,
  type ServerEnv,
} from "../../../src/adapters/http/options.js";
import { invalidArgument, VictorError } from "../../../src/core/errors.js";
import { checkThreadId } from "../../../src/core/journal/lease.js";
import { isPlainObject, toJson, tryParseJson } from "../../../src/core/json.js";
import { checkOptions } from "../../../src/core/options.js";
import type { ObjectNamespace } from "../shared/namespace.js";
import { ask, INTERNAL, send } from "./addresses.js";
import { SOCKET_PATH } from "./sockets.js";

/** The settings of `createObjectApp()`: its Durable Objects, and who may use it. */
export interface ObjectAppOptions<Env> extends AccessOptions {
  /** Returns the binding of your `AppObject` class, as in `(env) => env.THREADS`. */
  objects(env: Env): ObjectNamespace;
}

/**
 * Makes a Hono app for a Worker that serves the routes of `createApp`, with each thread in a Durable Object
 * of its own.
 */
export function createObjectApp<Env>(options: ObjectAppOptions<Env>): Hono {
  const misplaced = SERVED_OPTIONS.map((name) => [name, "Return it from your AppObject's create(store)."]);
  checkOptions("createObjectApp()", options, [...ACCESS_OPTIONS, "objects"], Object.fromEntries(misplaced));
  if (typeof options?.objects !== "function")
    throw invalidArgument("createObjectApp() needs `objects`, such as (env) => env.THREADS.");
  // Only the objects know whether they are a hub.
  const app = guardedApp(options, true);
  for (const path of servedPaths(true)) {
    app.all(path, async (c) => {
      const owner = ownerOf(c, path);
      const { id, request } = await addressOf(path, c);
      const response = await send(options.objects(c.env as Env), { owner, id }, request, c.var.caller);
      return new Response(response.body, response); // one whose headers CORS can add to
    });
  }
  // A page cannot send its headers with a socket. The ticket, which it got with them, stands in for those.
  app.get(`${SOCKET_PATH}:ticket`, async (c) => {
    const [objects, ticket] = [options.objects(c.env as Env), c.req.param("ticket")];
    const object = c.req.header("upgrade")?.toLowerCase() === "websocket" && objectOf(objects, ticket);
    if (!object) throw new VictorError("not_found", "There is no such socket.");
    const request = new Request(`http://object${SOCKET_PATH}${encodeURIComponent(ticket)}`, {
      headers: { upgrade: "websocket" },
    });
    return (await object.fetch(request as never)) as Response;
  });
  return app as unknown as Hono;
}

function objectOf(objects: ObjectNamespace, ticket: string) {
  try {
    return objects.get?.(objects.idFromString?.(ticket.split(".")[0] as string) as never);
  } catch {
    return undefined; // not an id of this class
  }
}

/** Says which thread `sendSignal()` is for, and what it gets. */
export interface ObjectSignal {
  /** The thread's owner, as `auth` returns it. Leave it out if there is no `auth`. */
  owner?: string;
  thread: string;
  /** The name that was given to `ctx.waitFor`. */
  name: string;
  value?: unknown;
  /** Makes it safe to send again. */
  key?: string;
}

/**
 * Stores a signal for a thread of `createObjectApp`, such as from a webhook's route. The thread's object goes on by
 * itself. It throws `thread_not_found` if there is no such thread.
 */
export async function sendSignal(objects: ObjectNamespace, signal: ObjectSignal): Promise<void> {
  checkOptions("sendSignal()", signal, ["owner", "thread", "name", "value", "key"]);
  const { owner, thread, ...body } = signal;
  checkThreadId(thread);
  await ask(objects, { owner, id: thread }, INTERNAL.signal, { thread, ...toJson(body, "signal") });
}

/** A body that is wrong names no thread here, and the owner's object says what is wrong with it. */
async function addressOf(
  path: string,
  { req }: Context<ServerEnv>,
): Promise<{ id?: string; request: Request }> {
  // The object has its routes at the root, wherever this app is mounted.
  const url = new URL(req.url);
  url.pathname = url.pathname
    .split("/")
    .slice(1 - path.split("/").length)
    .join("/");
  const { method, headers } = req.raw;
  let body = req.raw.body && (await req.text());
  let id: unknown = req.param("thread");

  const isNamedRun = path.endsWith("/:name/runs");
  const fields = (isNamedRun || path === "/api/chat") && tryParseJson(body ?? "");
  if (isPlainObject(fields)) {
    id = isNamedRun ? (fields.thread ?? ulid()) : fields.id;
    if (isNamedRun) body = JSON.stringify({ ...fields, thread: id });
  }
  const request = new Request(url, { method, headers, body });
  request.headers.delete("content-length");
  return { id: typeof id === "string" ? id : undefined, request };
}
