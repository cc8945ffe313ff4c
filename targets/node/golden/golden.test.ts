// What a release stored must open in every later one. Never write these files again: add a folder for a new format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { resultsIn } from "../../../src/core/agent/agent.fixture.js";
import { damagedText, damagedValue, roundsOf, seeded } from "../../../src/core/random.fixture.js";
import { auditTrail, exportThread, importThread, memoryStore } from "../../../src/index.js";
import { workspace } from "../scratch.fixture.js";
import { openStore } from "../store.js";
import { approval, programsOn } from "./programs.fixture.js";

const THREADS = ["agent", "graph", "team"];
const golden = (name) => readFileSync(new URL(`format-1/${name}`, import.meta.url));
const exportOf = (thread) => `${golden(`${thread}.jsonl`)}`;

async function database() {
  const store = await openStore(join(workspace({ "a.db": golden("threads.sqlite") }), "a.db"));
  onTestFinished(() => store.close());
  return store;
}

async function imports() {
  const store = memoryStore();
  for (const thread of THREADS) await importThread(store, exportOf(thread));
  return store;
}

describe.each(Object.entries({ database, imports }))("format 1, from the %s", (_, open) => {
  test("is whole", async () => {
    const store = await open();
    expect((await store.list({ status: "paused" })).map(({ thread }) => thread).sort()).toEqual(THREADS);
    for (const thread of THREADS) expect(await exportThread(store, thread)).toBe(exportOf(thread));
    expect(await auditTrail(store, "agent")).toContainEqual(expect.objectContaining({ decision: "deny" }));
  });

  test("resumes", async () => {
    const { agent, graph, crew } = programsOn(await open());
    expect((await agent.resume("agent", approval(await agent.state("agent")))).text).toBe("All done.");
    expect(resultsIn(await agent.state("agent")).slice(1)).toEqual([
      expect.stringContaining("not allowed"),
      "1",
      "It is paid.",
    ]);
    const [{ id }] = (await graph.state("graph")).interrupts;
    expect((await graph.resume("graph", { [id]: "this" })).state).toEqual({
      log: ["start", "quick", "this"],
    });
    expect((await crew.resume("team", approval(await crew.state("team")))).output).toBe(
      "Drafted.\n\nSettled.",
    );
  });
});

test("the database of format 1 has its files, index and spending", async () => {
  const store = await database();
  const { files, index, spending } = programsOn(store);
  expect(new TextDecoder().decode(await files.read("a.txt"))).toBe("Tromsø 🦭");
  expect(await (await index()).search({ vector: [1, 0.1, 0], k: 1 })).toMatchObject([
    { id: "x", metadata: { year: 2026 } },
  ]);
  expect(await (await index()).search({ text: "the ferries" })).toMatchObject([{ id: "x" }]);
  expect((await spending.accountOf(store, "all")).spent.tokens).toBeGreaterThan(0);
});

test.each(THREADS)("a damaged export of the %s is refused whole, or can be read", async (thread) => {
  const [random, lines] = [seeded(thread.length), exportOf(thread).trim().split("\n")];
  const damages = [
    (line) => damagedText(line, random),
    (line) => JSON.stringify(damagedValue(JSON.parse(line), random)),
    (line) => JSON.stringify({ ...JSON.parse(line), data: damagedValue(JSON.parse(line).data, random) }),
    () => random.pick(lines),
  ];
  let accepted = 0;
  for (let round = 0; round < roundsOf(200); round++) {
    const [store, at] = [memoryStore(), random.below(lines.length)];
    const line = random.pick(damages)(lines[at]);
    const refusal = await importThread(store, lines.with(at, line).join("\n"), { thread }).then(
      () => {},
      (error) => error,
    );
    if (refusal) {
      expect([refusal.name, await store.list()], line).toEqual(["VictorError", []]);
      continue;
    }
    accepted++;
    const { agent, graph, crew } = programsOn(store);
    // It may have become a thread of another kind.
    await { agent, graph, team: crew }[thread]
      .state(thread)
      .catch((error) => expect(error.code, `${error.stack}\n${line}`).toBe("invalid_argument"));
  }
  expect(accepted).toBeGreaterThan(10);
});

test("an export that begins with a child's run is refused", async () => {
  const [header, first, ...rest] = exportOf("team").split("\n");
  const ofChild = JSON.stringify({ ...JSON.parse(first), scope: "/member" });
  await expect(importThread(memoryStore(), [header, ofChild, ...rest].join("\n"))).rejects.toThrow(
    "does not begin with the start of the thread's own run",
  );
});
