import { cashier } from "../../src/adapters/http/app.fixture.js";
import { createApp } from "../../src/adapters/http/index.js";
import { mcpHandler } from "../../src/adapters/mcp/index.js";
import { openStore } from "./index.js";

let app;

export default {
  async fetch(request, env, ctx) {
    app ??= createApp({ agent: cashier(await openStore(env.DB)).agent, mcp: mcpHandler });
    return app.fetch(request, env, ctx);
  },
};
