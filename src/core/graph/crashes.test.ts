import { expect, test } from "vitest";
import { append, END, START, StateGraph } from "../../index.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { seeded } from "../random.fixture.js";

/** Other runtimes, whose commits cost more, run fewer. */
const SEEDS = globalThis.openTestStore ? 3 : 25;

/** A graph with loops, branches, fan-outs, subgraphs, child runs, steps and questions. `ran` hears of all work. */
function randomGraph(random, ran, depth = 0) {
  const graph = new StateGraph({ reducers: { log: append, total: (a, b) => a + b } });
  const names = Array.from(
    { length: 2 + random.below(depth ? 1 : 4) },
    (_, index) => `${depth}${"abcd"[index]}`,
  );
  const visits = ({ log }, name) => log.filter((line) => line.startsWith(name)).length;

  for (const [index, name] of names.entries()) {
    const kind = random.pick([
      "plain",
      "plain",
      "ask",
      "step",
      "shared",
      ...(depth < 2 ? ["subgraph", "child"] : []),
    ]);
    const inner =
      kind === "subgraph" || kind === "child" ? randomGraph(random, ran, depth + 1).compile() : undefined;
    const ticks = random.below(30);
    const body = async (state, ctx) => {
      ran(ctx);
      for (let tick = 0; tick < ticks; tick++) await null;
      const note = await {
        ask: () => ctx.interrupt(name),
        step: () => ctx.step("work", (inside) => ran(inside) ?? state.total),
        shared: () => ctx.state("workflow").update(ctx.callId, (count = 0) => count + 1),
        child: async () => (await inner.invoke({ log: [], total: 0 }, { parent: ctx })).state.total,
      }[kind]?.();
      return { log: [`${name} ${state.item} ${state.total} ${note}`], total: index + 1 };
    };
    graph.addNode(name, kind === "subgraph" ? inner : body);

    const from = index ? random.pick(names.slice(0, index)) : START;
    const listed = random.below(2) ? [name, END] : undefined;
    const fanOut = () => [1, 2].map((item) => ({ node: name, input: { item } }));
    if (depth > 1 || random.below(5)) graph.addEdge(from, name);
    else graph.addConditionalEdges(from, fanOut, listed);
    if (index > 1 && random.below(2)) graph.addEdge(random.pick(names.slice(0, index)), name);
    if (kind !== "subgraph" && !random.below(4)) {
      const back = random.pick(names.slice(0, index + 1));
      graph.addConditionalEdges(
        name,
        (state) => (visits(state, name) < 2 ? back : END),
        listed && [back, END],
      );
    }
  }
  return graph;
}

/** Takes a thread to its end from wherever it stands, answering one question at a time. */
async function finish(graph, thread) {
  let result = await graph.invoke({ log: [], total: 0 }, { thread, key: "once", takeover: true });
  while (result.status === "paused") {
    const { id, value } = result.interrupts.at(-1);
    result = await graph.resume(thread, { [id]: `answer to ${value}` });
  }
  return result;
}

/** Whether the journal shows the work at `path` as finished: by its own result, or by the step that holds it. */
function isFinished(entries, path) {
  if (entries.some(({ type, scope }) => type === "result" && scope === path)) return true;
  const [, parent, step] = /^(.*)\/\d[a-d]:(\d+)[.\d]*$/.exec(path) ?? [];
  return entries.filter(({ type, scope }) => type === "graph.step" && scope === parent).length > Number(step);
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
  "random graph %i survives a crash at every commit",
  async (seed) => {
    const store = await newStore();
    let stored = [];
    const repeats = [];
    const ran = ({ callId }) => void (isFinished(stored, callId.slice(26)) && repeats.push(callId));
    const graphOn = (view) => randomGraph(seeded(seed), ran).compile({ store: view });
    const keep = ({ entries }) => stored.push(...entries);

    const calm = dying(store, Infinity, "after", keep);
    const expected = await finish(graphOn(calm), "calm");
    expect(expected.status).toBe("done");

    for (let at = 1; at <= calm.commits; at++) {
      for (const when of ["before", "after"]) {
        const thread = `${when} ${at}`;
        stored = [];
        const doomed = dying(store, at, when, keep);
        await finish(graphOn(doomed), thread).catch((error) => expect(error.code).toBe("crashed"));
        const { state } = await finish(graphOn(dying(store, Infinity, "after", keep)), thread);
        expect(state, thread).toEqual(expected.state);
        await store.delete(thread);
      }
    }
    expect(repeats).toEqual([]);
  },
);
