// The inspector's own routes. Its page also uses some of the server's, through the client.
import type { Context } from "hono";
import * as v from "valibot";
import { titleOf } from "../../core/agent/stored/details.js";
import { invalidArgument } from "../../core/errors.js";
import { caseFromRun } from "../../core/evaluation/recorded.js";
import { detailOf } from "../../core/inspect/detail.js";
import { GROUPINGS, readFigures, SPANS } from "../../core/inspect/figures.js";
import { findThreads } from "../../core/inspect/find.js";
import { forkPrefix } from "../../core/inspect/fork.js";
import type { Standing } from "../../core/inspect/index/catch-up.js";
import { prometheusText } from "../../core/inspect/prometheus.js";
import { type Trace, traceOf } from "../../core/inspect/trace.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { ThreadInfo } from "../../core/ports/store.js";
import { split } from "../../core/records/owners.js";
import { checked, readBody } from "../http/protocol.js";
import type { Route } from "../http/routes.js";
import { graphOf } from "./runnables.js";
import type { Bench, InspectedThreads } from "./threads.js";

export interface Inspecting extends Bench {
  threads: InspectedThreads;
  /** Brings the index up to date, for about this long at most. */
  catchUp(ms: number): Promise<Standing>;
}

export interface InspectorRoute {
  method: Route["method"];
  path: string;
  /** Set if it needs the app's agents and models, and not only its store. */
  acts?: boolean;
  handle(c: Context, inspecting: Inspecting): Promise<Response> | Response;
}

export type ThreadTrace = Trace & {
  title: string;
  runsWith?: string;
  forks: ThreadInfo[];
  recorded: Record<string, Json>;
};

/** A page asks again while the index is behind. A script may ask only once, so figures wait longer. */
const CATCH_UP_MS = { list: 300, figures: 2000 };

const { optional } = v;
const whole = v.pipe(v.string(), v.digits(), v.transform(Number));
const text = optional(v.pipe(v.string(), v.maxLength(1000)));
const LIST = v.strictObject({
  limit: optional(v.pipe(whole, v.minValue(1), v.maxValue(200)), "50"),
  after: optional(v.pipe(v.string(), v.startsWith("row:", 'Give the "next" of the page before'))),
  trials: optional(v.picklist(["shown", "hidden"])),
  status: optional(v.picklist(["running", "paused", "done", "stopped", "failed"])),
  mark: optional(v.picklist(["good", "bad"])),
  minCost: optional(v.pipe(v.string(), v.transform(Number), v.number(), v.minValue(0))),
  ...{ model: text, tool: text, owner: text, error: text, text },
});
const FIGURES = v.strictObject({
  span: optional(v.picklist(Object.keys(SPANS) as (keyof typeof SPANS)[]), "day"),
  by: optional(v.picklist(GROUPINGS)),
  owner: text,
});
const TRACE = v.strictObject({ before: optional(whole), since: optional(whole), owner: text });
const FORK = v.strictObject({
  position: v.pipe(v.number(), v.integer(), v.minValue(0)),
  ...{ model: optional(v.string()), system: optional(v.string()), input: optional(v.string()) },
  update: optional(v.record(v.string(), v.unknown())),
});

const idOf = (c: Context) => c.req.param("thread") as string;

export const ownRoutes = (): InspectorRoute[] => [
  {
    method: "get",
    path: "/threads",
    async handle(c, { threads: { catalog, permissions }, catchUp }) {
      const query = checked(LIST, c.req.query());
      const standing = await catchUp(CATCH_UP_MS.list);
      const mayRead = (thread: string) => permissions.allows({ action: "read", ...split(thread) });
      return Response.json({ ...standing, ...(await findThreads(catalog.store, query, mayRead)) });
    },
  },
  {
    method: "get",
    path: "/figures",
    async handle(c, { host, catchUp }) {
      const query = checked(FIGURES, c.req.query());
      if (query.by && query.owner) throw invalidArgument('Give "by" or "owner", and not both.');
      const standing = await catchUp(CATCH_UP_MS.figures);
      return Response.json({ ...standing, ...(await readFigures(host.catalog.store.records, query)) });
    },
  },
  {
    method: "get",
    path: "/metrics",
    async handle(_, { host, catchUp }) {
      const body = await prometheusText(host.catalog.store.records, await catchUp(CATCH_UP_MS.figures));
      return new Response(body, { headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" } });
    },
  },
  {
    method: "get",
    path: "/models",
    acts: true,
    handle: async (_, { models }) => Response.json({ models: await models.names() }),
  },
  {
    method: "get",
    path: "/threads/:thread/trace",
    async handle(c, { threads }) {
      const [id, { store }] = [idOf(c), threads.catalog];
      const [query, entries, thread] = [
        checked(TRACE, c.req.query()),
        await threads.entries(id),
        threads.storedId(id),
      ];
      const [details, [offered, other]] = [
        await threads.stored.given(thread),
        await threads.offeredFor(id, entries),
      ];
      return Response.json({
        ...traceOf(entries, details, {
          ...query,
          definition: graphOf(other ? undefined : offered?.runnable)?.definition,
        }),
        title: await titleOf(store, thread, details),
        runsWith: other ? undefined : offered?.name,
        recorded: await threads.recordedResults(entries),
        forks: await store.list({ prefix: await forkPrefix(thread), limit: 50 }),
      } satisfies ThreadTrace);
    },
  },
  {
    method: "get",
    path: "/threads/:thread/entries/:position",
    async handle(c, { threads }) {
      const { position } = checked(v.object({ position: whole }), c.req.param());
      return Response.json(detailOf(await threads.entries(idOf(c)), position));
    },
  },
  {
    method: "get",
    path: "/threads/:thread/cases/:run",
    async handle(c, { threads }) {
      const [id, run] = [idOf(c), c.req.param("run") as string];
      return Response.json(
        await caseFromRun(threads.catalog.store, threads.storedId(id), run, await threads.entries(id)),
      );
    },
  },
  {
    method: "post",
    path: "/threads/:thread/forks",
    acts: true,
    async handle(c, { threads }) {
      const { update, ...request } = await readBody(c.req.raw, FORK);
      return Response.json({
        thread: await threads.fork(idOf(c), { ...request, update: update as JsonObject }),
      });
    },
  },
];
