import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { onAbort } from "../../core/async.js";
import { checkCounts, invalidArgument, VictorError } from "../../core/errors.js";
import { Catalog } from "../catalog.js";
import { callerOf, checkSource } from "./access.js";
import { LiveRuns } from "./live-runs.js";
import { openApiOf } from "./openapi.js";
import type { ServerEnv, ServerOptions } from "./options.js";
import { errorResponse } from "./protocol.js";
import { routesOf } from "./routes.js";
import { Threads } from "./threads.js";

/** A hono app that serves agents, workflows, teams and tools. docs/server.md has its routes. */
export function createApp(options: ServerOptions): Hono {
  const { token, auth, allowedOrigins, maxBodyBytes = 10_000_000 } = options;
  checkCounts(1, { maxBodyBytes });
  // Often a variable that was not set, which must not leave the server open.
  if ("token" in options && !token)
    throw invalidArgument("The token is empty. Give one, or leave the option out.");
  const [catalog, live, routes] = [new Catalog(options), new LiveRuns(), routesOf(options)];
  const mcp = options.mcp?.({ ...options, store: catalog.store });
  onAbort(options.signal, () => void live.abortAll());

  const app = new Hono<ServerEnv>();
  app.onError((error) => {
    if (error instanceof VictorError) return errorResponse(error);
    console.error(error);
    return errorResponse({ code: "run_failed", message: "The server failed. Its log has the cause." });
  });
  app.get("/health", (c) => c.json({ status: "ok" }));

  const tooLarge = () =>
    errorResponse({
      code: "body_too_large",
      message: `The body is over the limit of ${maxBodyBytes} bytes.`,
    });
  // On our own routes only, so that the app can be mounted beside others.
  const guards = [
    (c: Context, next: () => Promise<void>) => checkSource(c.req.raw, options) ?? next(),
    ...(allowedOrigins ? [cors({ origin: [...allowedOrigins], exposeHeaders: ["victor-thread"] })] : []),
    bodyLimit({ maxSize: maxBodyBytes, onError: tooLarge }),
    async (c: Context<ServerEnv>, next: () => Promise<void>) => {
      const caller = await callerOf(c, options);
      c.set("caller", caller);
      c.set("threads", new Threads(catalog, live, caller, (work) => waitUntil(c, work)));
      await next();
    },
  ];
  for (const path of new Set([...routes.map((route) => route.path), "/openapi.json", "/mcp"]))
    app.use(path, ...guards);

  for (const { method, path, handle } of routes) app[method](path, handle);
  app.get("/openapi.json", (c) => c.json(openApiOf(routes, !!(token || auth))));
  if (mcp) app.all("/mcp", (c) => mcp(c.req.raw, c.var.caller));
  app.notFound(({ req }) =>
    errorResponse({
      code: "not_found",
      message: `There is no route ${req.method} ${req.path}. See /openapi.json.`,
    }),
  );
  return app as unknown as Hono;
}

function waitUntil(c: Context, work: Promise<unknown>): void {
  try {
    c.executionCtx.waitUntil(work);
  } catch {
    // Only a Worker has one, and only a Worker needs it.
  }
}
