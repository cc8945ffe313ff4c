import { cashier } from "../../src/adapters/http/app.fixture.js";
import { createApp } from "../../src/adapters/http/index.js";
import { mcpHandler } from "../../src/adapters/mcp/index.js";
import { openStore } from "./index.js";

let app;

export default {
  async fetch(request, env, ctx) {
    const make = async () => createApp({ agent: cashier(await openStore(env.DB)).agent, mcp: mcpHandler });
    app ??= await make();
    return (request.headers.has("another-isolate") ? await make() : app).fetch(request, env, ctx);
  },
};
