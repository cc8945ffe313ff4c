import { createApp } from "../../../src/adapters/http/index.js";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { Agent } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";

export default {
  async fetch(request, env) {
    const store = await openStore(env.DATABASE, { maxConnections: 2 });
    const agent = new Agent({ model: scriptedModel(({ messages }) => `Message ${messages.length}`), store });
    return createApp({ agent })
      .fetch(request)
      .finally(() => store.close());
  },
};
