import { cashier } from "../../src/adapters/http/app.fixture.js";
import { createApp } from "../../src/adapters/http/index.js";

Deno.serve(
  { hostname: "127.0.0.1", port: 0, onListen: ({ port }) => console.log(`${port}`) },
  createApp({ agent: cashier().agent }).fetch,
);
