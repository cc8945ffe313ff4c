import * as v from "valibot";
import { expect, test } from "vitest";
import { tool } from "../agent/tool.js";
import { memoryStore } from "../journal/memory-store.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { team } from "./index.js";
import { FORMATION_NAMES } from "./options.js";
import { cast, DOWN, divide, membersOf, vote } from "./team.fixture.js";

const later = (words, first, then) => (prompt) => (prompt.includes(words) ? then : first);

/** In each, "b" has work to do. `spoke` is the order of the turns. */
const CASES = [
  {
    formation: "sequential",
    cast: "a b c",
    lines: { a: "A", b: later("[a]\nA", "?", "B"), c: "C" },
    output: "A\n\nB\n\nC",
    spoke: "a b c",
    afterFailure: "a b c",
  },
  {
    formation: "pipeline",
    cast: "a b c",
    lines: { a: "A", b: "B", c: later("before:\nB", "?", "C") },
    output: "C",
    spoke: "a b c",
    afterFailure: "a b",
  },
  {
    formation: "parallel",
    cast: "a b c",
    lines: { a: "A", b: "B", c: "C" },
    output: "A\n\nB\n\nC",
    spoke: "a b c",
    afterFailure: "a b c",
  },
  {
    formation: "hierarchical",
    cast: "s:supervisor a b c",
    lines: { s: divide("b", "a"), a: "A", b: later("Part of b", DOWN, "B") },
    output: "Sum of a,b",
    spoke: "s a b s",
    afterFailure: "s a b s",
  },
  {
    formation: "multi_level_hierarchy",
    cast: "s:supervisor m a b c",
    lines: { s: divide("m", "a"), m: divide("b", "c"), a: "A", b: "B", c: "C" },
    output: "Sum of m,a",
    spoke: "s m a s",
    afterFailure: "s m a s",
  },
  {
    formation: "consensus",
    cast: "a b",
    lines: { a: vote("4"), b: later("last round", vote("5"), vote(" 4.")) },
    output: "It is 4",
    spoke: "a b a b",
    afterFailure: "a b a b a b",
  },
  {
    formation: "reflection",
    cast: "b k:critic",
    lines: {
      b: later("Shorter", "Long", "Short"),
      k: later(
        "draft:\nShort",
        { verdict: "needs_work", feedback: "Shorter" },
        { verdict: "satisfied", feedback: "" },
      ),
    },
    output: "Short",
    spoke: "b k b k",
    afterFailure: "b",
  },
  {
    formation: "adaptive",
    options: { cycle: ["sequential", "pipeline"], score: ({ output }) => Number(output === "B") },
    cast: "a b",
    lines: { a: "A", b: "B" },
    output: "B",
    spoke: "sequential pipeline",
    afterFailure: "sequential pipeline sequential pipeline",
  },
  {
    formation: "dynamic_router",
    cast: "a b r:router",
    lines: { r: { member: "b" }, b: "B" },
    output: "B",
    spoke: "r b",
    afterFailure: "r b",
  },
  {
    formation: "group_chat",
    cast: "a b",
    lines: {
      a: later("[b]", { content: "Hi", done: false }, { content: "End", done: true }),
      b: { content: "Ho", done: false },
    },
    output: "End",
    spoke: "a b a",
    afterFailure: "a b",
  },
  {
    formation: "debate",
    options: { maxTurns: 3 },
    cast: "a b j:judge",
    lines: { a: "Yes", b: "No", j: { verdict: "No it is", winner: "b" } },
    output: "No it is",
    spoke: "a b a j",
    afterFailure: "a b",
  },
  {
    formation: "handoff",
    cast: "a c b",
    lines: { a: { content: "For b", next: "b" }, b: { content: "B", next: "done" } },
    output: "B",
    spoke: "a b",
    afterFailure: "a b",
  },
  {
    formation: "ensemble",
    cast: "a b c",
    lines: { a: vote("5"), b: vote("4", "Four"), c: vote("4") },
    output: "Four",
    spoke: "a b c",
    afterFailure: "a b c",
  },
  {
    formation: "ensemble",
    cast: "a b j:judge",
    lines: { a: "A", b: "B", j: { reason: "", best: "b" } },
    output: "B",
    spoke: "a b j",
    afterFailure: "a b",
  },
  {
    formation: "ensemble",
    cast: "a b y:synthesizer",
    lines: { a: "A", b: "B", y: divide() },
    output: "Sum of a,b",
    spoke: "a b y",
    afterFailure: "a b",
  },
];

test("the table has every formation", () => {
  expect(new Set(CASES.map(({ formation }) => formation))).toEqual(new Set(FORMATION_NAMES));
});

for (const row of CASES) {
  const title = `${row.formation} of ${row.cast}`;
  const order = ({ turns }) => turns.map(({ member }) => member).join(" ");
  function build(store, { lines = {}, asks = false, use = [] } = {}) {
    const calls = [];
    const work = tool({
      name: "work",
      description: "",
      input: v.object({ id: v.string() }),
      needsApproval: ({ id }) => asks && id === "b",
      execute: ({ id }, { callId }) => calls.push({ id, callId }),
    });
    const model = cast({ ...row.lines, ...lines }, "work");
    const options = {
      formation: row.formation,
      members: membersOf(row.cast),
      model,
      tools: [work],
      use,
      store,
    };
    return { members: team({ ...options, ...row.options }), calls };
  }

  test(`${title} succeeds`, async () => {
    const result = await build(memoryStore()).members.run("Task");
    expect(result).toMatchObject({ status: "done", output: row.output, failed: [] });
    expect(order(result)).toBe(row.spoke);
  });

  test(`${title} names a member that fails`, async () => {
    const { members } = build(memoryStore(), { lines: { b: DOWN } });
    const result = await members.run("Task", { thread: "t" });
    expect(result).toMatchObject({ status: "stopped", reason: "member_failed", failed: ["b"] });
    expect(result.problem).toContain("b failed: The model is down.");
    expect(order(result)).toBe(row.afterFailure);
    expect(await members.state("t")).toEqual(result);
  });

  test(`${title} pauses for an approval, and goes on in another process`, async () => {
    const store = await newStore();
    const first = build(store, { asks: true });
    let result = await first.members.run("Task", { thread: "t" });
    expect(result).toMatchObject({
      status: "paused",
      interrupts: [{ kind: "approval", value: { args: { id: "b" } } }],
    });
    expect(first.calls.map(({ id }) => id)).not.toContain("b");

    const second = build(store, { asks: true });
    while (result.status === "paused")
      result = await second.members.resume("t", { [result.interrupts[0].id]: { approved: true } });
    expect([result.status, result.output, order(result)]).toEqual(["done", row.output, row.spoke]);
    const unpaused = build(memoryStore());
    await unpaused.members.run("Task");
    expect(first.calls.length + second.calls.length).toBe(unpaused.calls.length);
  });

  test(`${title} survives a crash at every commit, and runs no finished member again`, async () => {
    const start = ({ members }) => members.run("Task", { thread: "t", key: "k", takeover: true });
    for (const when of ["before", "after"]) {
      for (let at = 1, crashed = true; crashed; at++) {
        const store = memoryStore();
        const view = dying(store, at, when);
        const first = build(view);
        await start(first).catch(() => {});
        crashed = view.dead;

        const finished = (await store.read("t"))
          .filter(({ type }) => type === "run.end")
          .map(({ scope }) => scope);
        const asked = [];
        const second = build(store, {
          use: [{ model: (request, turn, next) => asked.push(turn.path) && next(request) }],
        });
        const result = await start(second);
        expect([result.status, result.output, order(result)], `${when} commit ${at}`).toEqual([
          "done",
          row.output,
          row.spoke,
        ]);
        expect(asked.filter((path) => finished.includes(path))).toEqual([]);
        const callIds = [...first.calls, ...second.calls].map(({ callId }) => callId);
        expect(new Set(callIds).size).toBe(callIds.length);
      }
    }
  });
}
