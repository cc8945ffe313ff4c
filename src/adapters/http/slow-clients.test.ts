import { expect, test } from "vitest";
import { Agent } from "../../index.js";
import { cashier, clientOf, framesOf, STREAM } from "./app.fixture.js";
import { EventLog } from "./event-log.js";

/** A server whose model says `piece` so many times. `stalled` reads a response only once the run has ended. */
function talker(piece: string, times: number) {
  const model = {
    provider: "test",
    id: "talker",
    async generate(_, { onDelta }) {
      for (let count = 0; count < times; count++)
        onDelta(count % 2 && piece.length > 9 ? "thinking" : "content", piece);
      return {
        parts: [{ type: "text", text: "End" }],
        finish: "stop",
        usage: { inputTokens: 1, outputTokens: 1 },
      };
    },
  };
  const agent = new Agent({ model });
  const { send } = clientOf({ agent });
  async function stalled(...request) {
    const response = await send(...request);
    await expect.poll(() => agent.store.list({ status: "done" }), { timeout: 30_000 }).toHaveLength(1);
    // The store says so before the last events are passed on, and a reader could keep pace with those.
    await new Promise((resolve) => setTimeout(resolve));
    return response.text();
  }
  return { send, stalled };
}

const messages = [{ id: "m", role: "user", content: "Go", parts: [{ type: "text", text: "Go" }] }];
const ROUTES = [
  ["/threads/t/runs", { input: "Go" }, /"type":"stream_end"/],
  ["/v1/chat/completions", { messages, stream: true }, /"finish_reason":"stop"/],
  ["/api/chat", { id: "t", messages }, /"type":"finish"/],
];

test.each(ROUTES)("a client of %s that stalls gets all of a long reply", async (path, body, ending) => {
  const text = await talker("word ", 15_000).stalled(path, body, STREAM);
  expect([text.match(/word /g).length, ending.test(text)]).toEqual([15_000, true]);
});

test.each(ROUTES)(
  "one of %s that falls past what is kept gets an error, and no ending",
  async (path, body, ending) => {
    const text = await talker("x".repeat(5000), 2500).stalled(path, body, STREAM);
    expect([text.includes("no longer has the events"), ending.test(text)]).toEqual([true, false]);
  },
);

test("a client that comes back to a run that is gone gets an error, unless it had all of it", async () => {
  const { agent } = cashier();
  const [own, restarted] = [clientOf({ agent }), clientOf({ agent })];
  const events = framesOf(await (await own.send("/threads/t/runs", { input: "Hi" }, STREAM)).text());
  await own.send("/threads/t/runs", { input: "Again" });
  const after = ({ send }, { id }) => send("/threads/t/events", undefined, { "last-event-id": id });

  for (const client of [own, restarted])
    expect(framesOf(await (await after(client, events[0])).text())).toMatchObject([{ code: "events_lost" }]);
  expect(framesOf(await (await after(own, events.at(-1))).text()).at(-1).result.text).toBe("Message 3");
  expect((await after(restarted, events.at(-1))).status).toBe(204);
});

test("the events of ended runs are kept up to a size, the oldest going first", async () => {
  const { send } = talker("x".repeat(1_000_000), 6);
  for (const thread of "abcd") await send(`/threads/${thread}/runs`, { input: "Go" });
  const statuses = [..."abcd"].map(async (thread) => (await send(`/threads/${thread}/events`)).status);
  expect(await Promise.all(statuses)).toEqual([204, 204, 200, 200]);
});

test("a log gives back the very events that it keeps, and they are the latest", () => {
  const [log, events] = [new EventLog(), []];
  for (let seq = 0, seed = 1; seq < 30_000; seq++) {
    seed = (seed * 48_271) % 2_147_483_647;
    const source = [{ type: "thinking" }, { attempt: 2 }, { member: "a" }, { type: "custom" }][seed % 40];
    events.push({ type: "content", text: "x".repeat(seed % 700), attempt: 1, runId: "r", seq, ...source });
    log.add(events[seq]);
  }
  const kept = events.map((_, position) => log.at(position));
  const first = kept.findIndex(Boolean);
  expect([first > 0, log.bytes <= 8_000_000]).toEqual([true, true]);
  expect(kept.slice(first)).toEqual(events.slice(first));
});
