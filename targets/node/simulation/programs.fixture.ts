// What the simulation runs. Each program checks what must hold for it, whichever faults it met.
import { expect } from "vitest";
import { resultsIn } from "../../../src/core/agent/agent.fixture.js";
import { sleep } from "../../../src/core/async.js";
import { memory, openIndex } from "../../../src/embeddings.js";
import {
  Agent,
  agentTool,
  append,
  blockPattern,
  budget,
  cached,
  deleteThread,
  exportThread,
  policy,
  START,
  StateGraph,
  storeFiles,
  tool,
} from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { fileTools, undoTurn } from "../../../src/tools/index.js";

const calls = (...pairs) => ({ calls: pairs.map(([name, args = {}]) => ({ name, args })) });
/** Replies by how far the turn is, so that every process gives the same reply. */
const playing = (...replies) =>
  scriptedModel(({ messages }) => {
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
    return replies[turn.filter(({ role }) => role === "assistant").length];
  });

/** Runs one input to its end, and answers what it asks. */
async function complete(world, make, thread, input, options = {}, answerTo = () => ({ approved: true })) {
  const drive = (start) => world.persist(async (process) => world.follow(thread, start(await make(process))));
  let result = await drive((runnable) =>
    runnable.stream(input, { thread, key: JSON.stringify(input), ...options }),
  );
  while (result.status === "paused") {
    const answers = Object.fromEntries(result.interrupts.map((asked) => [asked.id, answerTo(asked)]));
    result = await drive((runnable) => runnable.resumeStream(thread, answers));
  }
  return result;
}

async function agent(world) {
  const make = ({ store, effect }) => {
    const effective = (name, more) =>
      tool({ name, description: name, execute: () => effect(`t ${name}`) ?? `${name} ok`, ...more });
    const book = effective("book", {
      async execute(_, ctx) {
        await ctx.step("reserve", () => effect("reserve"));
        await ctx.interrupt("Which seat?");
        return effect("t book") ?? "book ok";
      },
    });
    const clerk = new Agent({ model: playing(calls(["file"]), "Filed."), tools: [effective("file")] });
    return new Agent({
      store,
      model: playing(
        calls(["look"], ["peek"], ["pay"], ["clerk", { task: "File" }]),
        calls(["book"], ["pin"]),
        "Done.",
      ),
      tools: [
        effective("look", { effects: ["read"] }),
        effective("peek", { effects: ["read"] }),
        effective("pay", { needsApproval: true }),
        effective("pin", { execute: () => effect("t pin") ?? "PIN-4242" }),
        book,
        agentTool(clerk, { name: "clerk", description: "Files" }),
      ],
      use: [policy([blockPattern(/PIN-\d+/, { decision: "ask", on: ["toolResult"] })])],
    });
  };
  const result = await complete(world, make, "t", "Go", { owner: "ana" }, ({ kind }) => ({
    approved: kind !== "policy",
  }));
  expect(result).toMatchObject({ status: "done", text: "Done." });

  const state = await make({ store: world.store }).state("t");
  const [look, peek, pay, clerk, book, pin] = resultsIn(state);
  expect([state.turns, look, peek, clerk]).toEqual([1, "look ok", "peek ok", "Filed."]);
  for (const [name, said] of Object.entries({ pay, book, pin })) {
    if (said.includes("outcome is unknown")) expect(world.count(`t ${name}`)).toBeLessThan(2);
    else expect([name, world.count(`t ${name}`)]).toEqual([name, 1]);
  }
  expect(world.count("t file")).toBeLessThan(2);
  expect(await exportThread(world.store, "t")).not.toContain("PIN-4242");
}

async function graph(world) {
  const make = ({ store, effect }) => {
    const take = (name) => async (_, ctx) => {
      effect(`${ctx.thread} ${name}`);
      const ticket = await ctx.state("global").update("tickets", (last = 0) => last + 1);
      await ctx.state("team").update("visits", (visits = []) => [...visits, `${ctx.thread} ${name}`]);
      await ctx.state("conversation").update("nodes", (count = 0) => count + 1);
      if (name === "ask") await ctx.interrupt("Go on?");
      return { tickets: [ticket] };
    };
    return new StateGraph({ reducers: { tickets: append } })
      .addNode("left", take("left"))
      .addNode("ask", take("ask"))
      .addNode("sum", async (_, ctx) => ({ nodes: await ctx.state("conversation").get("nodes") }))
      .addEdge(START, "left")
      .addEdge(START, "ask")
      .addEdge("left", "sum")
      .addEdge("ask", "sum")
      .compile({ store });
  };
  const run = (thread) => complete(world, make, thread, { tickets: [] }, { team: "desk" });
  const states = (await Promise.all(["a", "b"].map(run))).map(({ state }) => state);
  expect(states.map(({ nodes }) => nodes)).toEqual([2, 2]);
  expect(states.flatMap(({ tickets }) => tickets).sort()).toEqual([1, 2, 3, 4]);
  const { records } = world.store;
  expect(await records.get("state:global:", "tickets")).toBe(4);
  expect((await records.get("state:team:desk", "visits")).toSorted()).toEqual([
    "a ask",
    "a left",
    "b ask",
    "b left",
  ]);
  expect(await exportThread(world.store, "a")).not.toContain("b left");
}

async function budgets(world) {
  const [limit, staleMs] = [5, 60];
  const keyed = budget({ key: "ana", calls: limit, staleMs });
  const make = ({ store, effect }) => {
    const model = scriptedModel(({ messages }, { conversation }) => {
      effect(`model of ${conversation}`);
      return { ...calls(["count", { n: messages.length }]), usage: { inputTokens: 5, outputTokens: 5 } };
    });
    const count = tool({ name: "count", description: "Counts", effects: ["read"], execute: () => 1 });
    return new Agent({ store, model, tools: [count], use: [budget({ calls: 3, ms: 1e9 }), keyed] });
  };
  const results = await Promise.all(["a", "b"].map((thread) => complete(world, make, thread, "Go")));
  expect(results.map(({ reason }) => reason)).toEqual(["budget", "budget"]);
  expect(Math.max(world.count("model of a"), world.count("model of b"))).toBeLessThanOrEqual(3);

  await sleep(staleMs + 5);
  const { spent, held } = await keyed.accountOf(world.store, "ana");
  expect(held.calls).toBe(0);
  expect(spent.calls).toBeLessThanOrEqual(limit);
  expect(spent.calls).toBeGreaterThanOrEqual(world.effects.length);
  // A fault wastes no more than the calls that were under way.
  expect(world.effects.length).toBeGreaterThanOrEqual(limit - 4 * world.faults.size);
}

async function memories(world) {
  const embedder = {
    id: "flat",
    local: true,
    embed: async (texts) => texts.map(() => Float32Array.of(1, 0)),
  };
  // Nothing is recalled, so that each text is in one thread.
  const open = async (store) => memory({ index: await openIndex({ embedder, store }), minScore: 2 });
  const make = async ({ store }) => {
    const model = cached(scriptedModel(({ messages }) => `Noted: ${messages[0].parts[0].text}`));
    return new Agent({ store, model, use: [await open(store)] });
  };
  await complete(world, make, "kept", "I like tea", { owner: "ana" });
  await complete(world, make, "gone", "My code is 4417-x", { owner: "ana" });
  const id = await world.persist(async ({ store }) => (await open(store)).remember("ana", "Born in 9052-x"));
  await world.persist(({ store }) => deleteThread(store, "gone"));
  await world.persist(async ({ store }) => (await open(store)).forget("ana", [id]));

  expect((await (await open(world.store)).list("ana")).map(({ text }) => text)).toEqual(["I like tea"]);
  const left = await Promise.all(
    ["victor.index:default", "victor.replies"].map((name) => world.store.records.list(name)),
  );
  expect(JSON.stringify([left, await world.store.read("gone")])).not.toMatch(/4417-x|9052-x/);
}

async function undo(world) {
  const files = storeFiles(world.store);
  const snapshot = () =>
    Promise.all(["a", "b", "c"].map(async (name) => (await files.stat(name)) && `${await files.read(name)}`));
  const edit = (path, old_text, new_text) => ["edit_file", { path, old_text, new_text }];
  const turn = (input, ...replies) => {
    const make = ({ store }) =>
      new Agent({ store, model: playing(...replies), tools: fileTools({ files: storeFiles(store) }) });
    return complete(world, make, "t", input, {});
  };
  for (const name of ["a", "b"]) await files.write(name, "one");
  const model = playing(calls(edit("a", "one", "two")), "Done.");
  await new Agent({ store: world.store, model, tools: fileTools({ files }) }).run("First", { thread: "t" });
  const before = await snapshot();
  await turn(
    "Second",
    calls(edit("a", "two", "three"), edit("b", "one", "two"), edit("b", "two", "three"), [
      "write_file",
      { path: "c", content: "new" },
    ]),
    "Done.",
  );
  if (`${await snapshot()}` === `${before}`) return;

  await world.persist(({ store }) => undoTurn(store, "t", storeFiles(store), { key: "undo" }));
  expect(await snapshot()).toEqual(before);
  // The thread is not stuck, and the turn before is next.
  await undoTurn(world.store, "t", files);
  expect(new TextDecoder().decode(await files.read("a"))).toBe("one");
}

export const PROGRAMS = { agent, graph, budgets, memories, undo };
