import type { Context, Hono } from "hono";
import { html, policy } from "#inspector-page";
import { variation } from "../../core/inspect/fork.js";
import { Indexer } from "../../core/inspect/index/catch-up.js";
import { trialIn } from "../../core/inspect/trace.js";
import { isTrialThread } from "../../core/journal/trial.js";
import type { Model } from "../../core/ports/model.js";
import { visitOf } from "../http/app.js";
import { storeCollection } from "../http/collection.js";
import type { Host } from "../http/host.js";
import type { ServerEnv } from "../http/options.js";
import { checkStaff } from "../http/roles.js";
import { routesOf, takesOwner } from "../http/routes.js";
import { Models } from "./models.js";
import { type InspectorRoute, ownRoutes } from "./routes.js";
import { type Bench, InspectedThreads } from "./threads.js";

export const PAGE_PATH = "/inspect";
/** The guards of a server must cover this. The page itself holds no data, and a browser opens it with no token. */
export const GUARDED_PATHS = `${PAGE_PATH}/:route{.+}`;

/** The server's routes that the page's client uses, and whether each runs anything. */
const BORROWED = new Map([
  ["get /waiting", false],
  ["get /threads/:thread/watch", false],
  ["patch /threads/:thread", false],
  ["delete /threads/:thread", false],
  ["post /threads/:thread/resume", true],
  ["post /threads/:thread/cancel", true],
]);

export interface Mounting {
  models?: readonly Model[];
  advice: string;
  /** Gives the host for what runs anything, where that is slow to make. */
  acting?(): Promise<Host>;
}

export function pageResponse(): Response {
  return new Response(html, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policy,
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
    },
  });
}

/** `app` must set the `caller` on `GUARDED_PATHS`. */
export function mountInspector(
  app: Hono<ServerEnv>,
  reading: Host,
  { models = [], advice, acting }: Mounting,
): Indexer {
  const [indexer, collection] = [new Indexer(reading.catalog.store), storeCollection(reading)];
  const borrowed = routesOf({}).flatMap(({ method, path, handle }): InspectorRoute[] => {
    const acts = BORROWED.get(`${method} ${path}`);
    return acts === undefined ? [] : [{ method, path, acts, handle }];
  });

  /** A fork keeps its model and prompt also when the server wakes or recovers it. */
  function benchOn(host: Host): Bench {
    const bench = { host, models: new Models(host, models), advice };
    host.imposedOn ??= async (thread) => {
      const trial = isTrialThread(thread) ? trialIn(await host.catalog.store.read(thread)) : undefined;
      if (!trial?.model && !trial?.system) return undefined;
      return [variation(trial, trial.model ? await bench.models.open(trial.model) : undefined)];
    };
    return bench;
  }
  benchOn(reading);

  async function threadsOf(c: Context<ServerEnv>, { path, acts }: InspectorRoute) {
    const { caller } = c.var;
    const owner = (takesOwner(path) && c.req.query("owner")) || undefined;
    const on = (host: Host) => {
      const bench = benchOn(host);
      return { ...bench, threads: new InspectedThreads(bench, caller, owner, visitOf(c)) };
    };
    checkStaff(caller);
    const own = on(reading);
    await own.threads.permissions.check({ action: "inspect" });
    return acts && acting ? on(await acting()) : own;
  }

  app.get(PAGE_PATH, pageResponse).get(`${PAGE_PATH}/`, pageResponse);
  for (const route of [...ownRoutes(), ...borrowed]) {
    app[route.method](PAGE_PATH + route.path, async (c) => {
      const inspecting = await threadsOf(c, route);
      c.set("threads", inspecting.threads);
      c.set("collection", collection);
      return route.handle(c, { ...inspecting, catchUp: (ms) => indexer.catchUp(ms) });
    });
  }
  return indexer;
}
