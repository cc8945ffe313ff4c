import * as v from "valibot";
import { expect, test } from "vitest";
import { shop } from "../../adapters/inspector/shop.fixture.js";
import { connect } from "../../client.js";
import { wordEmbedder } from "../../embeddings/embeddings.fixture.js";
import { memory, openIndex } from "../../embeddings.js";
import { Agent, memoryStore, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import {
  caseFromTurn,
  commandCheck,
  completion,
  evaluate,
  parseCases,
  reportPage,
  scorers,
} from "./index.js";

const trialsOf = async ({ options }, cases, more) =>
  (
    await evaluate({
      cases,
      models: [options.model],
      harnesses: { own: options },
      scorers: { both: scorers.both },
      ...more,
    })
  ).rows[0].trials;

test("saved turns pass on their own agent, and no tool runs", async () => {
  const { agent, store, done } = shop();
  const cases = [];
  for (const input of ["Hello", "Mail 1", "Where is 0", "Ask", "Invent 1", "Refund 2", "Refund 3"]) {
    const { interrupts } = await agent.run(input, { thread: "t" });
    for (const { id } of interrupts) await agent.resume("t", { [id]: { approved: input.endsWith("2") } });
    cases.push(await caseFromTurn(store, "t"));
  }
  expect(cases[1]).toMatchObject({
    input: "Mail 1",
    expected: "small says: Mailed 1",
    calls: [{ name: "mail", args: { id: 1 } }],
    recorded: {
      history: [{ role: "user" }, { role: "assistant" }],
      results: [{ name: "mail", result: "Mailed 1" }],
    },
  });
  const before = [[...done], await store.list()];
  const trials = await trialsOf(agent, parseCases(cases.map((own) => JSON.stringify(own)).join("\n")));
  expect(trials.map(({ score, error }) => error ?? score)).toEqual([1, 1, 1, 1, 1, 1, 1]);
  expect([done, await store.list()]).toEqual(before);
});

test("a call that was not recorded gets an error and is reported, unless a result has no args", async () => {
  const { agent, store, done } = shop();
  await agent.run("Mail 1", { thread: "t" });
  const saved = {
    ...(await caseFromTurn(store, "t")),
    input: "Mail 2",
    calls: undefined,
    expected: "Mailed",
  };
  const loose = { ...saved, id: "loose", recorded: { results: [{ name: "mail", result: "Mailed" }] } };
  const [missed, any] = await trialsOf(agent, [saved, loose]);
  expect(missed).toMatchObject({
    score: 0,
    unrecordedCalls: 1,
    feedback: expect.stringContaining('no result for mail({"id":2})'),
  });
  expect([any.score, done]).toEqual([1, ["mail 1"]]);
});

test("a turn that is marked bad expects nothing, and private data stays local", async () => {
  const { agent, store } = shop();
  await agent.run("Hello", { thread: "t", localOnly: true });
  await connect(agent).thread("t").mark(0, "bad", { note: "Curt" });
  const saved = await caseFromTurn(store, "t", { turn: 0 });
  expect([saved.expected, saved.calls, saved.note]).toEqual([undefined, undefined, "Curt"]);
  const [trial] = await trialsOf(agent, [{ ...saved, expected: "x" }], {
    models: [{ ...scriptedModel(["x"]), local: false }],
  });
  expect(trial.error.code).toBe("local_only");
  await expect(caseFromTurn(store, "t", { turn: 1 })).rejects.toThrow("no turn 1");
});

test("a saved case adds no memory and runs no command", async () => {
  const memories = memory({ index: await openIndex({ embedder: wordEmbedder() }) });
  const commands = [];
  const shell = { run: async (command) => commands.push(command) && { exitCode: 0, stdout: "", stderr: "" } };
  const { agent } = shop({ use: [memories, completion([commandCheck(shell, "deploy")])] });
  const [trial] = await trialsOf(agent, [
    { id: "1", input: "I like tea", expected: "tea", recorded: { owner: "ana" } },
  ]);
  expect([trial.score, await memories.list("ana"), commands]).toEqual([1, [], []]);
});

test("the report links each trial to its run, also one that failed", async () => {
  const [{ options }, runs] = [shop().agent, memoryStore()];
  const cases = ["Hello", "Broken"].map((input) => ({ id: input, input, expected: "Hello" }));
  const report = await evaluate({
    cases,
    models: [options.model],
    scorers: { contains: scorers.contains },
    runs,
  });
  const page = reportPage(report, { inspector: "https://shop.example/agent/inspect" });
  const linked = Array.from(
    page.matchAll(/href="https:\/\/shop\.example\/agent\/inspect#\/threads\/([\w-]+)"/g),
    ([, id]) => id,
  );
  const statuses = await Promise.all(linked.map(async (prefix) => (await runs.list({ prefix }))[0].status));
  expect(statuses).toEqual(["done", "failed"]);
  expect(() => reportPage(report, { inspector: "javascript:1" })).toThrow("an address");
});

test("a saved case has the memories, the edits and the views of results that its turn had", async () => {
  const memories = memory({ index: await openIndex({ embedder: wordEmbedder() }) });
  const [id, ran] = [await memories.remember("ana", "My home is Bergen"), []];
  const tools = [
    tool({
      name: "clock",
      description: "",
      execute: () => ({ at: new Date(0) }),
      toModelOutput: ({ at }) => at.getUTCFullYear(),
    }),
    tool({
      name: "waive",
      description: "",
      input: v.object({ sum: v.number() }),
      needsApproval: true,
      execute: ({ sum }) => ran.push(sum),
    }),
  ];
  const calls = [{ name: "clock" }, { name: "waive", args: { sum: 500 } }];
  const model = scriptedModel(({ messages }) => (messages.at(-1).role === "tool" ? "Done" : { calls }));
  const agent = new Agent({ model, tools, use: [memories] });
  const { interrupts } = await agent.run("Where is my home", { thread: "t", owner: "ana" });
  await agent.resume("t", { [interrupts[0].id]: { approved: true, args: { sum: 5 } } });
  const [saved, sent] = [await caseFromTurn(agent.store, "t"), model.requests.at(-1).messages];
  expect([saved.calls, saved.recorded.memories]).toEqual([
    [{ name: "clock", args: {} }, { name: "waive" }],
    ["My home is Bergen"],
  ]);

  await memories.forget("ana", [id]);
  const [byHand, trial] = await trialsOf(agent, [{ id: "by hand", input: "Hi", expected: "Done" }, saved], {
    harnesses: { own: (item) => ({ ...agent.options, use: item.recorded.thread ? [memories] : [] }) },
  });
  expect([trial.score, byHand.unrecordedCalls, ran, model.requests.at(-1).messages]).toEqual([
    1,
    2,
    [5],
    sent,
  ]);
});

test("a field that is a slip for a check is refused", () => {
  expect(() => parseCases('{"input":"Hi","expected":"ok","call":[]}')).toThrow('Did you mean "calls"?');
  expect(() => parseCases("- { input: Hi, expect: ok }")).toThrow('Did you mean "expected"?');
  expect(parseCases('{"input":"Hi","calls":[],"call":1,"class":2}')).toHaveLength(1);
});
