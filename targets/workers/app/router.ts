import type { Context, Hono } from "hono";
import { ulid } from "ulid";
import { guardedApp, ownerOf, servedPaths } from "../../../src/adapters/http/app.js";
import {
  ACCESS_OPTIONS,
  type AccessOptions,
  SERVED_OPTIONS,
  type ServerEnv,
} from "../../../src/adapters/http/options.js";
import { invalidArgument } from "../../../src/core/errors.js";
import { isPlainObject, tryParseJson } from "../../../src/core/json.js";
import { checkOptions } from "../../../src/core/options.js";
import type { ObjectNamespace } from "../shared/namespace.js";
import { send } from "./addresses.js";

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
  const app = guardedApp(options);
  for (const path of servedPaths()) {
    app.all(path, async (c) => {
      const owner = ownerOf(c, path);
      const { id, request } = await addressOf(path, c);
      const response = await send(options.objects(c.env as Env), { owner, id }, request, c.var.caller);
      return new Response(response.body, response); // one whose headers CORS can add to
    });
  }
  return app as unknown as Hono;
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
