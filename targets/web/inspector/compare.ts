// A fork beside the thread that it came from.
import type { ThreadTrace } from "../../../src/adapters/inspector/routes.js";
import type { State } from "../../../src/core/graph/changes.js";
import type { TracedRun } from "../../../src/core/inspect/trace.js";
import { canonicalJson, getOwn } from "../../../src/core/json.js";
import { sumUsage } from "../../../src/core/ports/model.js";
import { type Child, h, visible } from "../dom.js";
import { Following, redraw } from "./following.js";
import { block, cachedShare, count, dollars, percent, table, time } from "./parts.js";
import { Panel, runView } from "./run.js";
import { type Screen, setTitle, threadLink } from "./screen.js";
import { readDetail, readTrace } from "./server.js";

interface Side {
  thread: string;
  run: TracedRun;
  state: State;
}

async function sideOf(thread: string, run: TracedRun): Promise<Side> {
  const last = run.graphs.find(({ path }) => !path)?.steps.at(-1);
  const detail = last && (await readDetail(thread, last.position));
  return { thread, run, state: (detail?.type === "step" && detail.state) || {} };
}

/** Only what came after the two parted counts. */
function figuresOf({ run }: Side, since: number): [string, Child][] {
  const own = run.spans.filter((span) => span.since >= since);
  const calls = own.filter(({ kind }) => kind === "model");
  const usage = sumUsage(calls.flatMap((span) => span.usage ?? []));
  return [
    ["Status", run.reason ? `${run.status}: ${run.reason}` : run.status],
    ["Models", visible([...new Set(calls.map(({ name }) => name))].join(", "))],
    ["Tools called", visible(own.flatMap(({ kind, name }) => (kind === "tool" ? name : [])).join(", "))],
    ["Tokens", `${count(usage.inputTokens)} in, ${count(usage.outputTokens)} out`],
    ["Cached", percent(cachedShare(usage))],
    ["Cost", dollars(usage.cost)],
    ["Time in models", time(calls.reduce((sum, { start, end = start }) => sum + end - start, 0))],
    ["Answer", run.status === "done" && run.answer && block(run.answer)],
  ];
}

function differences(original: Side, fork: Side, since: number): Child[][] {
  const [left, right] = [figuresOf(original, since), figuresOf(fork, since)];
  const keys = Object.keys({ ...original.state, ...fork.state });
  const valuesOf = (key: string) => [original, fork].map(({ state }) => getOwn(state, key));
  const changed = keys.filter(
    (key) => new Set(valuesOf(key).map((value) => canonicalJson([value ?? null]))).size > 1,
  );
  return [
    ...left
      .map(([name, value], index) => [name, value, right[index]?.[1]])
      .filter(([, one, other]) => one || other),
    ...changed.map((key) => [
      `State: ${visible(key)}`,
      ...valuesOf(key).map((value) => (value === undefined ? "not set" : block(value))),
    ]),
  ];
}

export const compareScreen: Screen = async ({ root, id, signal }) => {
  setTitle("Compare");
  const [content, panel] = [h("div"), new Panel()];
  const following = new Following(id, draw, signal);
  root.append(
    h(
      "div.split",
      {},
      h("div", {}, h("h1", {}, "The fork and its original"), following.element, content),
      panel.element,
    ),
  );

  async function draw(): Promise<ThreadTrace> {
    const trace = await readTrace(id);
    const { from } = trace.trial ?? {};
    if (!from) throw new Error("This thread is no fork from the inspector.");
    const first = await readTrace(from.thread, { since: `${from.position}` }).catch((error) => {
      content.replaceChildren(
        h("p", {}, "The original cannot be read. ", h("a", { href: threadLink(id) }, "Open the fork alone")),
      );
      throw error;
    });
    // With another input, the copied turn is taken back and the next is the fork's own.
    const [copied, next] = (await readTrace(id, { since: `${trace.trialAt}` })).runs;
    const own = copied?.reason === "forked" && copied.turn === undefined && next ? next : copied;
    const [original, fork] = await Promise.all([
      sideOf(from.thread, first.runs[0] as TracedRun),
      sideOf(id, own as TracedRun),
    ]);
    const column = (name: string, { thread, run }: Side) =>
      h(
        "section",
        { ariaLabel: name },
        h("h2", {}, h("a", { href: threadLink(thread) }, name)),
        runView(run, { thread, panel, sharedUntil: trace.trialAt }),
      );
    redraw(content, [original, fork], () => [
      h(
        "div.compared",
        {},
        table(["Since they parted", "Original", "Fork"], differences(original, fork, trace.trialAt)),
      ),
      h("div.sides", {}, column("Original", original), column("Fork", fork)),
    ]);
    return trace;
  }
  await following.start();
};
