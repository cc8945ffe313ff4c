// A Worker whose threads share a budget, state and memories: /app is createObjectApp, and any other path is
// /CLASS/NAME/ROUTE, forwarded whole.
import { Hono } from "hono";
import { byHeader, cashier } from "../../../src/adapters/http/app.fixture.js";
import { mcpHandler } from "../../../src/adapters/mcp/index.js";
import { sleep } from "../../../src/core/async.js";
import { wordEmbedder } from "../../../src/embeddings/embeddings.fixture.js";
import { memory, openIndex } from "../../../src/embeddings.js";
import { Agent, budget, START, StateGraph } from "../../../src/index.js";
import { scriptedModel, storeConformance } from "../../../src/testing/index.js";
import { runConformance } from "../../suite/portable.fixture.js";
import { AppObject, createObjectApp, openStore, ThreadObject } from "../index.js";
import { remoteRecords } from "./remote-records.js";

export { SharedObject } from "../index.js";

const spender = (store, key = "shop") =>
  new Agent({
    model: scriptedModel(() => sleep(20).then(() => "Spent")),
    store,
    use: [budget({ calls: 20, key, per: "day" })],
  });

const counter = (store) =>
  new StateGraph()
    .addNode("count", async ({ key = "visits" }, ctx) => ({
      count: await ctx.state("global").update(key, (count = 0) => count + 1),
    }))
    .addEdge(START, "count")
    .compile({ store });

/** It answers with all that it was sent. */
async function recaller(store) {
  const index = await openIndex({ store, embedder: wordEmbedder() });
  return new Agent({
    model: scriptedModel(({ messages }) => JSON.stringify(messages)),
    store,
    use: [memory({ index })],
  });
}

export class App extends AppObject {
  objects = this.env.App;

  async create(store) {
    const agents = { spender: spender(store), recaller: await recaller(store) };
    const authorize = ({ caller, allowed }) => allowed && !caller.isBanned;
    return {
      agent: cashier(store).agent,
      agents,
      workflows: { counter: counter(store) },
      mcp: mcpHandler,
      authorize,
    };
  }
}

export class Spender extends ThreadObject {
  create = (store) => spender(store, this.ctx.id.name.split("-")[0]);

  /** `/before` runs on a store with nothing shared, as every object's was in format 1. */
  async fetch(request) {
    if (!request.url.endsWith("/before")) return super.fetch(request);
    const [runnable, thread] = [this.create(await openStore(this.ctx)), this.ctx.id.name];
    for (const input of (await request.json()).inputs)
      for await (const _ of runnable.stream(input, { thread }));
    return Response.json({});
  }
}

export class Counter extends Spender {
  create = counter;
}

export class Recaller extends ThreadObject {
  create = recaller;

  runOptions() {
    return { owner: this.ctx.id.name?.split("-")[0] };
  }
}

/** It is given neither its exports nor its binding. */
export class Unbound extends ThreadObject {
  create = counter;

  constructor({ id, storage }) {
    super({ id, storage }, {});
  }
}

/** It is given only `env`. */
export class FromEnv extends ThreadObject {
  create = counter;

  constructor({ id, storage }, env) {
    super({ id, storage }, env);
  }
}

export class Misspelt extends ThreadObject {
  create = counter;
  runOptions = () => ({ maxStep: 1 });
}

export class Own {
  constructor(ctx, env) {
    this.fetch = async () =>
      Response.json(await counter(await openStore(ctx, { shared: env.SharedObject })).invoke({}));
  }
}

/** Holds the shared records to what any store's must do. Each test gets objects of its own. */
export class Conformance {
  constructor(_, env) {
    let opened = 0;
    const open = async () => {
      const prefix = `${opened++}:`;
      const records = remoteRecords({ getByName: (name) => env.SharedObject.getByName(prefix + name) });
      return { ...cashier().agent.store, records };
    };
    this.fetch = async () => Response.json(await runConformance("store", storeConformance, open));
  }
}

const auth = (request) => ({ ...byHeader(request), isBanned: request.headers.has("banned") });

export default new Hono()
  .route("/app", createObjectApp({ objects: (env) => env.App, auth }))
  .all("/:kind/:name/*", ({ req, env }) =>
    env[req.param("kind")].getByName(req.param("name")).fetch(req.raw),
  );
