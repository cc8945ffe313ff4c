// A Worker that does what its path says on the store that its body names, and answers with the outcome or the error.
import { createClient } from "@libsql/client/web";
import { call, counted, resultsIn } from "../../src/core/agent/agent.fixture.js";
import { Agent } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { askRealModel } from "../suite/agents.fixture.js";
import { openStore } from "./index.js";

/** Counts a binding's round trips, and past `limit` fails as Cloudflare does, which workerd alone does not. */
function metered(database, limit = Infinity) {
  const trip = (send) =>
    ++meter.trips > limit
      ? Promise.reject(new Error("Too many API requests by single worker invocation."))
      : send();
  const bound = (real) => ({ real, all: () => trip(() => real.all()) });
  const meter = {
    trips: 0,
    prepare: (sql) => ({ bind: (...values) => bound(database.prepare(sql).bind(...values)) }),
    batch: (list) => trip(() => database.batch(list.map(({ real }) => real))),
  };
  return meter;
}

const ACTIONS = {
  open: async (source) => (await openStore(source)).list(),

  async steps(database, { thread, steps, limit }) {
    const meter = metered(database, limit);
    const model = scriptedModel((request) => {
      const step = resultsIn(request).length;
      return step < steps ? call("work", { step }) : "Done";
    });
    const tools = [counted({ name: "work" })];
    const agent = new Agent({ model, tools, store: await openStore(meter) });
    const { text } = await agent.run("Go", { thread, key: "once", takeover: true });
    return { text, trips: meter.trips };
  },

  ask: async (source, { baseURL }) => askRealModel(await openStore(source), baseURL),
};

export default {
  async fetch(request, env) {
    const {
      binding,
      libsql,
      source = libsql ? createClient(libsql) : env[binding],
      ...rest
    } = await request.json();
    const action = ACTIONS[new URL(request.url).pathname.slice(1)];
    return Response.json(
      await action(source, rest).catch(({ code, message, retryable }) => ({ code, message, retryable })),
    );
  },
};
