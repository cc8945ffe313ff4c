// A page that is one device: an encrypted store, an agent that asks before it writes a file, and a hub.
import { encrypted, handOver, sync } from "../../src/adapters/sync/index.js";
import { Agent, storeFiles } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { fileTools } from "../../src/tools/index.js";
import { openStore } from "./index.js";

const model = scriptedModel(({ messages }) => {
  const name = messages.at(-1).role === "user" ? "first" : "second";
  return {
    calls: [{ name: "write_file", args: { path: `${name}.txt`, content: `The ${name} hidden word` } }],
  };
});

globalThis.openDevice = async ({ passphrase, hub, token, device }) => {
  const store = await encrypted(await openStore("device", { persist: false }), { passphrase });
  const files = storeFiles(store);
  const tools = fileTools({ files }).map((own) => ({ ...own, needsApproval: true }));
  const agent = new Agent({ model, store, tools });
  const outcomeOf = (work) =>
    work.then(
      ({ status }) => status,
      ({ code }) => code,
    );
  globalThis.device = {
    run: (text) => outcomeOf(agent.run(text, { thread: "trip" })),
    async approve() {
      const [{ id }] = (await agent.state("trip")).interrupts;
      return outcomeOf(agent.resume("trip", { [id]: { approved: true } }));
    },
    sync: () =>
      sync(store, hub, { headers: { authorization: `Bearer ${token}` }, device }).catch(({ code }) => code),
    handOver: (to) => handOver(store, "trip", to),
    read: async (path) => new TextDecoder().decode(await files.read(path)),
    answer: async () => (await agent.state("trip")).text,
  };
};
