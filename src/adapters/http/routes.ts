import type { Context } from "hono";
import { ulid } from "ulid";
import * as v from "valibot";
import { effectsOf } from "../../core/agent/tool.js";
import { digestOf } from "../../core/digest.js";
import { KINDS, type Kind } from "../catalog.js";
import { answerDevice } from "../sync/hub/hub.js";
import { HUB_PATH, HUB_REQUEST } from "../sync/hub/protocol.js";
import { followResponse } from "./broadcast.js";
import { collectionRoutes } from "./collection-routes.js";
import { completions, listModels } from "./openai.js";
import { COMPLETION } from "./openai-request.js";
import type { ServedOptions, ServerEnv } from "./options.js";
import { noContent, readBody, runResponse, SIGNAL } from "./protocol.js";
import { uiMessagesOf } from "./ui-messages.js";
import { CHAT, rejoinChat, uiChat } from "./ui-stream.js";
import { watchResponse } from "./watching.js";

/** Both the app and its OpenAPI description are made from these. */
export interface Route {
  method: "get" | "post" | "patch" | "delete";
  path: string;
  summary: string;
  body?: v.GenericSchema;
  query?: v.ObjectSchema<v.ObjectEntries, undefined>;
  /** Whether it can answer with server-sent events. */
  streams?: boolean;
  handle(c: Context<ServerEnv>): Promise<Response> | Response;
}

const settings = v.optional(v.record(v.string(), v.string()));
const starting = {
  input: v.unknown(),
  key: v.optional(v.string()),
  ifPaused: v.optional(v.picklist(["throw", "decline"])),
  ifBusy: v.optional(v.picklist(["throw", "queue", "steer"])),
};
const RUN = v.strictObject({
  ...starting,
  settings,
  rewind: v.optional(v.number()),
  keepAttachments: v.optional(v.boolean()),
  keepSettings: v.optional(v.boolean()),
});
const MARK = v.strictObject({
  turn: v.number(),
  value: v.nullable(v.picklist(["good", "bad"])),
  note: v.optional(v.string()),
});
const CHANGE = v.strictObject({ title: v.optional(v.string()), settings, mark: v.optional(MARK) });
const CLAIM = v.strictObject({ interrupt: v.string(), by: v.pipe(v.string(), v.maxLength(100)) });
const WATCH = v.object({ cursor: v.optional(v.string()), socket: v.optional(v.string()) });
const NAMED_RUN = v.strictObject({ ...starting, thread: v.optional(v.string()) });
const RESUME = v.strictObject({ answers: v.optional(v.record(v.string(), v.unknown())), settings });

export const takesOwner = (path: string) => path.startsWith("/threads");
const idOf = (c: Context) => c.req.param("thread") as string;

const HUB_ROUTE: Route = {
  method: "post",
  path: HUB_PATH,
  summary: "Exchange an owner's data with one of their devices, as sync() does",
  body: HUB_REQUEST,
  async handle({ req, var: { threads } }) {
    const { owner, permissions, catalog } = threads;
    await permissions.check({ action: "sync", owner });
    return Response.json(await answerDevice(catalog.store, owner, await readBody(req.raw, HUB_REQUEST)));
  },
};

export function routesOf(options: ServedOptions): Route[] {
  const thread = "/threads/:thread";
  return [
    ...collectionRoutes(),
    ...(options.sync ? [HUB_ROUTE] : []),
    {
      method: "get",
      path: thread,
      summary: "Read a thread as it stands",
      handle: async (c) => c.json(await c.var.threads.state(idOf(c))),
    },
    {
      method: "delete",
      path: thread,
      summary: "Stop and delete a thread",
      handle: (c) => c.var.threads.delete(idOf(c)).then(noContent),
    },
    {
      method: "patch",
      path: thread,
      summary: "Rename a thread, change its settings, or mark a turn good or bad",
      body: CHANGE,
      handle: async (c) => c.var.threads.change(idOf(c), await readBody(c.req.raw, CHANGE)).then(noContent),
    },
    {
      method: "get",
      path: `${thread}/watch`,
      summary: "Follow a thread through all its runs, as the client does",
      query: WATCH,
      streams: true,
      handle: (c) => watchResponse(c.var.threads, idOf(c), c.req.query()),
    },
    {
      method: "post",
      path: `${thread}/claims`,
      summary: "Ask to be the client that runs a tool call",
      body: CLAIM,
      async handle(c) {
        const { interrupt, by } = await readBody(c.req.raw, CLAIM);
        return c.json({ isYours: await c.var.threads.claim(idOf(c), interrupt, by) });
      },
    },
    {
      method: "post",
      path: `${thread}/signals`,
      summary: "Store a signal for the thread's ctx.waitFor",
      body: SIGNAL,
      handle: async (c) => c.var.threads.signal(idOf(c), await readBody(c.req.raw, SIGNAL)).then(noContent),
    },
    {
      method: "get",
      path: `${thread}/history`,
      summary: "Read an agent's thread as events",
      handle: async (c) => Response.json(await c.var.threads.history(idOf(c))),
    },
    {
      method: "post",
      path: `${thread}/runs`,
      summary: "Add an input to a thread, or begin one with the default agent",
      body: RUN,
      streams: true,
      async handle(c) {
        const { settings, ...start } = await readBody(c.req.raw, RUN);
        const run = await c.var.threads.start(idOf(c), start, undefined, { settings });
        return runResponse(c.req.raw, run, c.var.threads.showing(idOf(c)));
      },
    },
    {
      method: "post",
      path: `${thread}/resume`,
      summary: "Answer a thread's approvals and questions, or continue one that stopped",
      body: RESUME,
      streams: true,
      async handle(c) {
        const { answers, settings } = await readBody(c.req.raw, RESUME);
        const run = await c.var.threads.resume(idOf(c), answers, { settings });
        return runResponse(c.req.raw, run, c.var.threads.showing(idOf(c)));
      },
    },
    {
      method: "get",
      path: `${thread}/events`,
      summary: "Follow the latest run, from after Last-Event-ID",
      streams: true,
      handle: async (c) =>
        followResponse(c.req.raw, await c.var.threads.events(idOf(c)), c.var.threads.showing(idOf(c))),
    },
    {
      method: "post",
      path: `${thread}/cancel`,
      summary: "Stop a thread's runs",
      handle: (c) => c.var.threads.cancel(idOf(c)).then(noContent),
    },
    ...KINDS.flatMap(routesOfKind),
    {
      method: "get",
      path: "/settings",
      summary: "List what a run's settings may be",
      handle: async (c) => c.json((await options.settings?.choices()) ?? {}),
    },
    {
      method: "get",
      path: "/v1/models",
      summary: "List the agents, as OpenAI lists models",
      handle: (c) => c.json(listModels(c.var.threads)),
    },
    {
      method: "post",
      path: "/v1/chat/completions",
      summary: "Take a turn in OpenAI's Chat Completions",
      body: COMPLETION,
      streams: true,
      handle: async (c) =>
        completions(await readBody(c.req.raw, COMPLETION), c.var.threads, c.req.raw.signal),
    },
    {
      method: "post",
      path: "/api/chat",
      summary: "Take a turn in the AI SDK's UI message stream",
      body: CHAT,
      streams: true,
      handle: async (c) => uiChat(await readBody(c.req.raw, CHAT), c.var.threads, c.req.raw.headers),
    },
    {
      method: "get",
      path: "/api/chat/:thread",
      summary: "Read a thread as the AI SDK's UI messages",
      async handle(c) {
        const { entries, interrupts, live } = await c.var.threads.journal(idOf(c));
        return Response.json({ messages: uiMessagesOf(entries, interrupts, live) });
      },
    },
    {
      method: "get",
      path: "/api/chat/:thread/stream",
      summary: "Rejoin such a turn",
      streams: true,
      handle: (c) => rejoinChat(idOf(c), c.var.threads, c.req.raw.headers),
    },
  ];
}

function routesOfKind(kind: Kind): Route[] {
  return [
    {
      method: "get",
      path: `/${kind}`,
      summary: `List the ${kind}`,
      handle({ var: { threads } }) {
        const offered = threads.catalog.all.filter((entry) => entry.kind === kind);
        return Response.json({
          [kind]: offered.map(({ name, description, parameters, tool }) => ({
            name,
            description,
            parameters,
            effects: tool && effectsOf(tool),
          })),
        });
      },
    },
    {
      method: "post",
      path: `/${kind}/:name/runs`,
      summary: `Run one of the ${kind}, on a new thread unless one is named`,
      body: NAMED_RUN,
      streams: true,
      async handle({ req, var: { threads } }) {
        const target = threads.catalog.find(kind, req.param("name"));
        const { thread: named, ...start } = await readBody(req.raw, NAMED_RUN);
        // A retry must come to the thread that has its key.
        const ofKey = async () => (await digestOf([kind, target.name, start.key])).replace(/\W/g, "-");
        const thread = named ?? (start.key === undefined ? ulid() : await ofKey());
        const run = await threads.start(thread, start, target);
        const response = await runResponse(req.raw, run, threads.showing(thread));
        if (response.ok) response.headers.set("victor-thread", encodeURIComponent(thread));
        return response;
      },
    },
  ];
}
