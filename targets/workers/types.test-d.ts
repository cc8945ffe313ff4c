import type {
  D1Database,
  DurableObjectNamespace,
  DurableObjectState,
} from "@cloudflare/workers-types/index.js";
import { createClient } from "@libsql/client/web";
import { type Authorize, createApp } from "../../src/adapters/http/index.js";
import { Agent, type Model, type RunEvent, StateGraph, type Store } from "../../src/index.js";
import { AppObject, createObjectApp, openStore, ThreadObject } from "./index.js";

type Env = { DB: D1Database; THREADS: DurableObjectNamespace };
declare const [env, ctx, model]: [Env, DurableObjectState, Model];

for (const source of [env.DB, ctx, ctx.storage, createClient({ url: "" })]) await openStore(source);
await openStore(ctx, { shared: env.THREADS });
// @ts-expect-error A Worker has no files.
await openStore("agent.db");

class Chat extends ThreadObject<Env> {
  override alarmMs = 5000;
  override objects = this.env.THREADS;

  create(store: Store) {
    return new Agent<Env, { customer: string }>({ model, store });
  }

  override async onEvent({ type }: RunEvent) {
    await this.env.DB.prepare(type).run();
  }
}

class Flow extends ThreadObject<Env, DurableObjectState> {
  create(store: Store) {
    return new StateGraph<{ n: number }>().compile({ store });
  }

  override runOptions() {
    return { context: this.ctx.getWebSockets(), maxSteps: 1000 };
  }
}

class Threads extends AppObject<Env> {
  objects = this.env.THREADS;

  create(store: Store) {
    const authorize: Authorize = ({ action, allowed }) => allowed || action === "approve";
    return { agent: new Agent({ model, store }), authorize };
  }
}

createObjectApp({ objects: (env: Env) => env.THREADS, auth: () => ({ owner: "ana", roles: ["buyer"] }) });
createApp({
  auth: () => ({ owner: "ana", roles: ["buyer"] }),
  authorize: ({ caller, allowed }) => allowed || caller.roles.includes("admin"),
});
new Threads(ctx, env);
new Chat(ctx, env);
new Flow(ctx, env);
