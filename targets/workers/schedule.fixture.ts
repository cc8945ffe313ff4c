import { compileWorkflow, parseWorkflows, Scheduler } from "../../src/core/workflows/index.js";
import { openStore } from "./index.js";

const { count } = parseWorkflows(`
count:
  schedule: { cron: "0 9 * * *", timezone: America/New_York, catchup: true }
  nodes: [{ id: add, type: handler }]
`);
const handlers = { add: async (_, ctx) => ctx.state("global").update("runs", (runs = 0) => runs + 1) };

export default {
  async scheduled({ scheduledTime }, env) {
    const store = await openStore(env.DB);
    const graph = compileWorkflow(count, { store, handlers });
    const schedules = [{ id: "count", ...count.schedule, run: (options) => graph.invoke({}, options) }];
    await new Scheduler({ store, schedules, now: () => scheduledTime }).tick();
  },
  async fetch(_, env) {
    const graph = compileWorkflow(count, { store: await openStore(env.DB), handlers });
    const results = await Promise.all((await graph.store.list()).map(({ thread }) => graph.state(thread)));
    return Response.json(Object.fromEntries(results.map(({ thread, state }) => [thread, state.add])));
  },
};
