// npm start, and then: curl localhost:8787/threads/t1/runs -d '{"input": "Hello"}'
import { Agent } from "victor-edge";
import { openaiCompatible } from "victor-edge/providers";
import { createApp } from "victor-edge/server";
import { openStore } from "victor-edge/workers";

let app;

export default {
  async fetch(request, env, ctx) {
    const model = openaiCompatible(env.MODEL, { baseURL: env.MODEL_URL, apiKey: env.MODEL_KEY });
    // With no TOKEN it answers only on localhost. Set one with: npx wrangler secret put TOKEN
    app ??= createApp({
      agent: new Agent({ model, store: await openStore(env.DB) }),
      ...(env.TOKEN && { token: env.TOKEN }),
    });
    return app.fetch(request, env, ctx);
  },
};
