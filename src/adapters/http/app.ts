import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { inBackground } from "#background";
import { onAbort } from "../../core/async.js";
import { checkCounts, invalidArgument, VictorError } from "../../core/errors.js";
import { checkOptions, checkSpelling, pick } from "../../core/options.js";
import { type Caller, OFFER_OPTIONS } from "../catalog.js";
import { callerOf, checkSource } from "./access.js";
import { Background, LEASE_MS } from "./background.js";
import { type Collection, storeCollection } from "./collection.js";
import { type Host, hostOf } from "./host.js";
import { LiveRuns } from "./live-runs.js";
import { openApiOf } from "./openapi.js";
import {
  ACCESS_OPTIONS,
  type AccessOptions,
  SERVED_OPTIONS,
  type ServedOptions,
  type ServerEnv,
  type ServerOptions,
} from "./options.js";
import { errorResponse } from "./protocol.js";
import { ownerFor } from "./roles.js";
import { routesOf, takesOwner } from "./routes.js";
import { Threads, type Visit } from "./threads.js";

/** Docker kills a container 10 s after it has asked it to stop. */
const GRACE_MS = 8000;

/** What `createApp()` returns: a Hono app, with two more methods. */
export type App = Hono & {
  /**
   * Continues the threads that are due and the runs that a crash cut short, and resolves when they have ended. On
   * Node and Deno the app does this by itself. In a Worker, call it from a cron trigger, with the bindings.
   */
  wake(env?: unknown): Promise<void>;
  /**
   * Call it before the process ends, such as on SIGTERM. The app begins no more runs, and leaves those in progress
   * to another server on the store, or to its own next start. A tool call or node first gets `graceMs` to finish,
   * by default 8 s.
   */
  handOver(options?: { graceMs?: number }): Promise<void>;
};

/**
 * Makes a Hono app that serves agents, workflows, teams and tools over HTTP. With no `token` or `auth`, it
 * answers only under a loopback name, such as localhost. `docs/guides/server.md` has its routes.
 *
 * @example
 * ```ts
 * import { Agent } from "victor-edge";
 * import { ollama } from "victor-edge/providers";
 * import { createApp } from "victor-edge/server";
 *
 * const app = createApp({ agent: new Agent({ model: ollama("qwen3:4b") }), token: process.env.TOKEN });
 * export default app; // or Deno.serve(app.fetch), or serve(app) of "@hono/node-server"
 * ```
 */
export function createApp<Who extends Caller = Caller>(options: ServerOptions<Who>): App {
  checkOptions("createApp()", options, [
    ...ACCESS_OPTIONS,
    ...SERVED_OPTIONS,
    "context",
    "signal",
    "inspect",
  ]);
  const { inspect } = options;
  if (inspect && !inspect.mount)
    throw invalidArgument(
      '`inspect` takes inspector(), of "victor-edge/inspector", as in inspect: inspector().',
    );
  const [app, live] = [
    guardedApp(options, !!options.sync, inspect?.paths),
    new LiveRuns({ onStart: () => ({ leaseMs: LEASE_MS }) }),
  ];
  const host = hostOf(options, live);
  const leaving = new AbortController();
  const background = new Background(host, leaving.signal);
  const { channel } = host.catalog.store;
  // In a Worker, no connection outlasts its request.
  const peers = channel && inBackground && live.joinPeers(channel);
  host.wakeFor = (reminder, env, keep) => keep(background.unattended(env).wakeFor(reminder));
  addRoutes(app, options, host, storeCollection(host));
  if (inspect) inspect.mount(app, host);
  Background.start(new WeakRef(background), leaving.signal);
  onAbort(options.signal, () => {
    leaving.abort();
    void live.abortAll().then(peers?.close);
  });
  return Object.assign(app as unknown as Hono, {
    wake: (env?: unknown) => background.look(env),
    async handOver(given: { graceMs?: number } = {}) {
      checkOptions("handOver()", given, ["graceMs"]);
      checkCounts(0, given);
      leaving.abort();
      await live.handOver(given.graceMs ?? GRACE_MS);
    },
  });
}

export const servedPaths = (sync: boolean) =>
  new Set([...routesOf({ sync }).map(({ path }) => path), "/mcp"]);

/** An app that answers failures and unknown routes in our format. */
export function bareApp(): Hono<ServerEnv> {
  return new Hono<ServerEnv>()
    .onError((error) => {
      if (error instanceof VictorError) return errorResponse(error);
      console.error(error);
      return errorResponse({ code: "run_failed", message: "The server failed. Its log has the cause." });
    })
    .notFound(({ req }) =>
      errorResponse({
        code: "not_found",
        message: `There is no route ${req.method} ${req.path}. See /openapi.json.`,
      }),
    );
}

/** An app that checks each request to a served path, and sets its `caller`. */
export function guardedApp(options: AccessOptions, sync: boolean, morePaths?: string): Hono<ServerEnv> {
  const { token, auth, allowedOrigins, maxBodyBytes = 10_000_000 } = options;
  checkCounts(1, { maxBodyBytes });
  // Often a variable that was not set, which must not leave the server open.
  if ("token" in options && !token)
    throw invalidArgument("The token is empty. Is its variable or secret set?");

  const tooLarge = () =>
    errorResponse({
      code: "body_too_large",
      message: `The body is over the limit of ${maxBodyBytes} bytes.`,
    });
  const limitBody = bodyLimit({ maxSize: maxBodyBytes, onError: tooLarge });
  const guards = [
    (c: Context, next: () => Promise<void>) => checkSource(c.req.raw, options) ?? next(),
    ...(allowedOrigins ? [cors({ origin: [...allowedOrigins], exposeHeaders: ["victor-thread"] })] : []),
    (c: Context<ServerEnv>, next: () => Promise<void>) => {
      const { raw } = c.req; // the limit on the body may put a copy in its place
      return limitBody(c, async () => {
        c.set("caller", await callerOf(c, options));
        allowSilence(c.env, raw);
        await next();
      });
    },
  ];
  const app = bareApp();
  app.get("/health", (c) => c.json({ status: "ok" }));
  // On our own routes only, so that the app can be mounted beside others.
  for (const path of [...servedPaths(sync), "/openapi.json", ...(morePaths ? [morePaths] : [])])
    app.use(path, ...guards);
  app.get("/openapi.json", (c) => c.json(openApiOf(routesOf({ sync }), !!(token || auth))));
  return app;
}

/** Bun passes its server as `env`, and would close a connection on which a model is silent for 10 s. */
function allowSilence(env: unknown, request: Request): void {
  const server = env as { timeout?: unknown } | undefined;
  if (typeof server?.timeout === "function") server.timeout(request, 0);
}

/** `app` must set the `caller` first. */
export function addRoutes(
  app: Hono<ServerEnv>,
  options: ServedOptions,
  host: Host,
  collection: Collection,
): void {
  const threadsOf = (c: Context<ServerEnv>, path: string) =>
    new Threads(host, c.var.caller, ownerOf(c, path), visitOf(c));
  for (const { method, path, handle } of routesOf(options)) {
    app[method](path, (c) => {
      c.set("threads", threadsOf(c, path));
      c.set("collection", collection);
      return handle(c);
    });
  }
  const mcp = options.mcp?.({ ...pick(options, OFFER_OPTIONS), store: host.catalog.store });
  if (mcp) app.all("/mcp", (c) => mcp(c.req.raw, c.var.caller, threadsOf(c, "/mcp")));
}

/** Whose threads a request to the route `path` is about. Staff name another owner with `?owner=`. */
export function ownerOf(c: Context<ServerEnv>, path: string): string | undefined {
  checkSpelling("The query", Object.keys(c.req.query()), ["owner"]);
  const named = c.req.query("owner");
  if (named !== undefined && !takesOwner(path))
    throw invalidArgument('Only the routes under /threads take "?owner=".');
  return ownerFor(c.var.caller, named);
}

export const visitOf = (c: Context): Visit => ({ env: c.env, keep: (work) => waitUntil(c, work) });

function waitUntil(c: Context, work: Promise<unknown>): void {
  try {
    c.executionCtx.waitUntil(work);
  } catch {
    // Only a Worker has one, and only a Worker needs it.
  }
}
