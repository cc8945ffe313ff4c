// Whether one server process holds 500 streaming threads at once, on a libSQL file and with a mock model.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const THREADS = 500;
const WAVES = 10;
/** By then the server keeps as many events of ended runs as it ever will. */
const SETTLED_WAVE = 4;

export const subjects = ["victor-edge"];

export async function measure() {
  const folder = mkdtempSync(join(tmpdir(), "victor-server-"));
  const server = fork(
    new URL("programs/server.mjs", import.meta.url),
    [join(folder, "threads.db"), THREADS],
    { execArgv: ["--expose-gc"] },
  );
  const ask = async () => server.send("?") && (await once(server, "message"))[0];
  const counts = { errors: 0, "lost messages": 0 };
  const memory = [];
  try {
    const [port] = await once(server, "message");
    const startedAt = performance.now();
    for (let wave = 1; wave <= WAVES; wave++) {
      const turns = Array.from({ length: THREADS }, (_, index) =>
        turn(port, `${wave}-${index}`, index % 10 === 0),
      );
      for (const { status, value } of await Promise.allSettled(turns)) {
        if (status === "rejected") counts.errors++;
        else if (!value) counts["lost messages"]++;
      }
      memory.push(await ask());
      console.error(`${wave}/${WAVES}`, JSON.stringify({ ...counts, ...memory.at(-1) }));
    }
    const [settled, last] = [memory[SETTLED_WAVE - 1], memory.at(-1)];
    const seconds = (performance.now() - startedAt) / 1000;
    return {
      "at once": last.mostAtOnce,
      ...counts,
      "heap MB": last.heap,
      "heap growth": last.heap / settled.heap,
      "RSS MB": last.rss,
      "RSS growth": last.rss / settled.rss,
      seconds,
    };
  } finally {
    server.kill();
    rmSync(folder, { recursive: true });
  }
}

export const targets = ({ "victor-edge": result }) => [
  ["threads at once", result["at once"], ">=", THREADS],
  ["errors", result.errors, "<=", 0],
  ["lost messages", result["lost messages"], "<=", 0],
  ["heap growth", result["heap growth"], "<=", 1.1],
];

/** Whether every event came once and in order, and the store has the same answer. With `drops`, it reconnects in mid-run. */
async function turn(port, thread, drops) {
  const url = `http://127.0.0.1:${port}/threads/${thread}`;
  const headers = { accept: "text/event-stream" };
  let text = await read(
    await fetch(`${url}/runs`, { method: "POST", headers, body: JSON.stringify({ input: thread }) }),
    drops,
  );
  if (drops) {
    const lastId = Array.from(text.matchAll(/^id: (.*)/gm)).at(-1)[1];
    text += await read(await fetch(`${url}/events`, { headers: { "last-event-id": lastId } }));
  }
  const events = Array.from(text.matchAll(/^data: (.*)/gm), ([, data]) => JSON.parse(data));
  const { result } = events.at(-1);
  if (result.status !== "done") throw new Error(result.status);
  const streamed = events.map((event) => (event.type === "content" ? event.text : "")).join("");
  const stored = await (await fetch(url)).json();
  return (
    events.every(({ seq }, index) => seq === index) &&
    streamed.startsWith(`${thread} `) &&
    streamed === stored.text &&
    stored.messages.length === 4
  );
}

async function read(response, onlyStart) {
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  let text = "";
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    text += piece;
    if (onlyStart && text.includes("\n\n")) return text.slice(0, text.indexOf("\n\n") + 2);
  }
  return text;
}
