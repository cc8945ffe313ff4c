// One agent for both ends of a hand-over. As a Worker, it finishes the exported run that is posted to it.
import { Agent, importThread, jsonSchema, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openStore } from "../workers/index.js";

export function refundAgent(store, place) {
  const input = jsonSchema({ type: "object" });
  const tools = [
    tool({ name: "look_up", description: "Finds the order", input, execute: () => `found in ${place}` }),
    tool({
      name: "refund",
      description: "Pays",
      input,
      needsApproval: true,
      execute: () => `paid in ${place}`,
    }),
  ];
  const model = scriptedModel(({ messages }) => {
    const results = messages.filter(({ role }) => role === "tool").map(({ parts }) => parts[0].text);
    return results.length < tools.length
      ? { calls: [{ name: tools[results.length].name }] }
      : results.join(", ");
  });
  return new Agent({ model, tools, store });
}

export default {
  async fetch(request, { DB }) {
    const { exported, answers } = await request.json();
    const store = await openStore(DB);
    const thread = await importThread(store, exported);
    return Response.json(await refundAgent(store, "workerd").resume(thread, answers));
  },
};
