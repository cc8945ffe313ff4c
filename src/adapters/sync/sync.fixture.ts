import * as v from "valibot";
import { Agent, memoryStore, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { createApp } from "../http/index.js";
import { encrypted, sync } from "./index.js";

export const KEY = new Uint8Array(32).fill(7);
export const HUB = "http://localhost/agent";

export const sealed = (store = memoryStore(), key = KEY) => encrypted(store, { key });

/** An agent that echoes, and that asks to pay when the input begins with "pay". `paid` gets each payment's input. */
export function agentOn(store, paid = [], more = {}) {
  const pay = tool({
    name: "pay",
    description: "Pays",
    input: v.object({ what: v.string() }),
    needsApproval: true,
    execute: ({ what }) => `Paid ${paid.push(what)}`,
  });
  const model = scriptedModel(({ messages }) => {
    const { role, parts } = messages.at(-1);
    const what = parts[0].text;
    return role === "user" && what.startsWith("pay")
      ? { calls: [{ name: "pay", args: { what } }] }
      : `Re: ${what}`;
  });
  return new Agent({ store, model: { ...model, local: true }, tools: [pay], ...more });
}

export const say = (store, thread, text, options) => agentOn(store).run(text, { thread, ...options });

export async function approve(store, thread, paid, options) {
  const agent = agentOn(store, paid);
  const [{ id }] = (await agent.state(thread)).interrupts;
  return agent.resume(thread, { [id]: { approved: true } }, options);
}

/** What the user said in each thread, by its id. */
export async function inputsIn(store) {
  const found = {};
  for (const { thread } of await store.list()) {
    const inputs = (await store.read(thread)).filter(({ type }) => type === "agent.input");
    found[thread] = inputs.map(({ data }) => data.parts[0].text);
  }
  return found;
}

/** Every thread's status and entries, by its id. */
export async function threadsIn(store) {
  const all = (await store.list()).map(async ({ thread, status }) => [
    thread,
    [status, await store.read(thread)],
  ]);
  return Object.fromEntries(await Promise.all(all));
}

/** All that a store holds, as one text. */
export async function dumpOf(store) {
  const records = (await store.records.namespaces()).map(async (name) => [
    name,
    await store.records.list(name),
  ]);
  return JSON.stringify([await threadsIn(store), await Promise.all(records)]);
}

/** A hub whose owner is the request's bearer token. `requests` has the bytes of each request and its reply. */
export function newHub({ store = memoryStore(), ...options } = {}) {
  const auth = (request) => ({ owner: request.headers.get("authorization") ?? "" });
  const app = createApp({ store, auth, sync: true, signal: AbortSignal.abort(), ...options });
  const hub = {
    store,
    app,
    requests: [],
    async fetch(url, init) {
      const response = await app.fetch(new Request(url.replace("/agent", ""), init));
      const reply = await response.clone().arrayBuffer();
      hub.requests.push({ sent: new TextEncoder().encode(init.body).length, received: reply.byteLength });
      return response;
    },
    sync: (own, more = {}) =>
      sync(own, HUB, { fetch: hub.fetch, headers: { authorization: "ana" }, ...more }),
    /** Syncs each store in turn, and then all but the last again. */
    async syncAll(...stores) {
      for (const own of [...stores, ...stores.slice(0, -1)]) await hub.sync(own);
    },
    /** The requests that `work` makes. */
    async during(work) {
      hub.requests = [];
      await work();
      return hub.requests;
    },
  };
  return hub;
}
