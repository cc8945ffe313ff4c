// Several server processes on one Postgres database.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { framesOf, STREAM } from "../../../src/adapters/http/app.fixture.js";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { connect } from "../../../src/client.js";
import { gate } from "../../../src/core/agent/agent.fixture.js";
import { seeded } from "../../../src/core/random.fixture.js";
import { Agent } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { listen } from "../../suite/listen.fixture.js";
import { scriptProject } from "../../suite/script.fixture.js";
import { HANGS, project } from "../cli/cli.fixture.js";
import { startPostgres } from "./server.fixture.js";

const SOON = { timeout: 60_000, interval: 100 };
const { folder } = await scriptProject(new URL("replica.fixture.ts", import.meta.url), {
  conditions: ["node"],
});
const postgres = await startPostgres();
afterAll(() => postgres.stop());

/** `holds` says which steps of which threads wait for `open`. */
async function replicas(count, holds, { isPooled = false, listens = true } = {}) {
  const [{ url, pooled }, held, visits] = [await postgres.newDatabase(), gate(), []];
  const observer = await listen(async (request, response) => {
    const [, step, thread, pid] = request.url.split("/");
    visits.push({ step, thread, pid: Number(pid) });
    if (holds(step, thread)) await held;
    response.end("Paid");
  });
  onTestFinished(observer.stop);
  const start = async () => {
    const child = fork(
      join(folder, "main.js"),
      isPooled ? [pooled, observer.url, ...(listens ? [url] : [])] : [url, observer.url],
    );
    onTestFinished(() => child.kill("SIGKILL"));
    const base = `http://127.0.0.1:${(await once(child, "message"))[0]}`;
    const send = (path, body, headers) =>
      fetch(`${base}/threads/${path}`, {
        method: body ? "POST" : "GET",
        body: JSON.stringify(body),
        headers,
      });
    return { child, base, send };
  };
  const all = await Promise.all(Array.from({ length: count }, start));
  const listening = async () =>
    (
      await postgres.query(
        "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = current_database()",
        url,
      )
    ).length;
  if (listens) await expect.poll(listening, SOON).toBe(count);
  const reaches = (step, times = 1) =>
    vi.waitFor(
      () => expect(visits.filter((own) => own.step === step).length).toBeGreaterThanOrEqual(times),
      SOON,
    );
  return { all, url, visits, reaches, open: held.open };
}

const textOf = ({ messages }) => messages.at(-1)?.parts.at(-1)?.text;

async function watching(base, id = "t") {
  const thread = connect(base).thread(id);
  onTestFinished(() => thread.close());
  await thread.load();
  return thread;
}

test.each([false, true])(
  "another server passes on a run's words, also from the middle (pooled: %s)",
  async (isPooled) => {
    const { all, reaches, open } = await replicas(2, (step) => step === "halfway", { isPooled });
    const [first, second] = all;
    const early = await watching(second.base, "long");
    const own = await first.send("long/runs", { input: "Pay" }, STREAM);
    await reaches("halfway");
    for (const thread of [early, await watching(second.base, "long")])
      await expect.poll(() => textOf(thread.view), SOON).toBe("It is paid, ");
    const passed = await second.send("long/events");
    open();
    const frames = framesOf(await own.text());
    expect(framesOf(await passed.text())).toEqual(frames);
    expect(
      framesOf(await (await second.send("long/events", undefined, { "last-event-id": frames[1].id })).text()),
    ).toEqual(frames.slice(2));

    // The first server's run is no longer the latest.
    await second.send("long/runs", { input: "Again" });
    await expect
      .poll(async () => framesOf(await (await first.send("long/events")).text())[0]?.text, SOON)
      .toBe("Again");
  },
);

test("a run that has ended on one server is not taken for the run of a script", async () => {
  const { all, url } = await replicas(2, () => false);
  await all[0].send("t/runs", { input: "Pay" });
  const [store, reply] = [await openStore(url), gate()];
  onTestFinished(() => store.close());
  const model = scriptedModel(() => reply);
  const running = new Agent({ model, store }).run("Hi", { thread: "t" });
  await expect.poll(() => model.requests.length, SOON).toBe(1);
  expect((await all[1].send("t/events")).status).toBe(204);
  reply.open("Hello");
  await running;
});

test("a stop that comes to another server keeps the words so far", async () => {
  const { all, reaches } = await replicas(2, (step) => step === "halfway");
  const running = all[0].send("t/runs", { input: "Pay" });
  await reaches("halfway");
  const view = await (await watching(all[1].base)).stop();
  expect([(await (await running).json()).reason, view.status, textOf(view)]).toEqual([
    "aborted",
    "stopped",
    "It is paid, ",
  ]);
});

test("behind a pooler with no listenUrl, another server follows and stops a run through the store", async () => {
  const { all, reaches } = await replicas(2, (step) => step === "halfway", {
    isPooled: true,
    listens: false,
  });
  void all[0].send("t/runs", { input: "Pay" }).catch(() => {});
  await reaches("halfway");
  const thread = await watching(all[1].base);
  expect([thread.view.status, (await thread.stop()).status]).toEqual(["running", "stopped"]);
});

test("a server that is told to stop lets a call finish, and another goes on with the run", async () => {
  const { all, reaches, open, visits } = await replicas(2, (step) => step === "pay");
  const [leaving, staying] = all;
  const [thread, stream] = [
    await watching(staying.base),
    await leaving.send("t/runs", { input: "Pay" }, STREAM),
  ];
  await reaches("pay");
  leaving.child.kill("SIGTERM");
  await expect.poll(async () => (await leaving.send("t/runs", { input: "More" })).status, SOON).toBe(503);
  open();
  expect(framesOf(await stream.text()).at(-1).code).toBe("events_lost");
  await expect.poll(() => thread.view.status, SOON).toBe("done");
  expect(
    thread.view.messages.flatMap(({ parts }) => parts.map(({ text, output }) => text ?? output)),
  ).toEqual(["Pay", "Paid", "It is paid, in é full."]);
  expect(visits.map(({ step, pid }) => [step, pid])).toEqual([
    ["pay", leaving.child.pid],
    ["halfway", staying.child.pid],
  ]);
});

test("victor serve hands its runs over on SIGTERM", async () => {
  const [{ listen: serve, requests }, url] = [await project([HANGS, "Here."]), await postgres.newSchema()];
  const [leaving, staying] = [await serve("serve", "--db", url), await serve("serve", "--db", url)];
  await fetch(`${leaving.address}/threads/t/runs`, {
    method: "POST",
    headers: { ...leaving.headers, ...STREAM },
    body: '{"input":"Hi"}',
  });
  await expect.poll(() => requests.length, SOON).toBe(1);
  expect((await leaving.kill("SIGTERM")).code).toBe(143);
  await expect
    .poll(async () => (await (await fetch(`${staying.address}/threads/t`, staying)).json()).text, SOON)
    .toBe("Here.");
});

test("1,000 streaming threads finish though a server is killed and Postgres restarts, and no call repeats", async () => {
  const { all, url, visits, reaches, open } = await replicas(3, (step) => step === "halfway");
  const { pick } = seeded(28);
  const alive = [...all];
  // As behind a load balancer: each request goes to any server that is there.
  const client = connect("http://localhost", {
    fetch: (address, init) => fetch(address.replace("http://localhost", pick(alive).base), init),
  });
  const threads = Array.from({ length: 1000 }, (_, index) => client.thread(`t${index}`));
  onTestFinished(() => threads.forEach((thread) => void thread.close()));
  const sent = threads.map((thread) => thread.load().then(() => thread.send("Pay")));
  await reaches("halfway", 700);
  alive.pop().child.kill("SIGKILL");
  const restarting = postgres.restart(1000);
  open();
  await Promise.all([restarting, ...sent]);

  await expect
    .poll(
      () =>
        threads.filter(({ view }) => view.status !== "done" || textOf(view) !== "It is paid, in é full.")
          .length,
      SOON,
    )
    .toBe(0);
  const paid = visits.flatMap(({ step, thread }) => (step === "pay" ? thread : []));
  expect(new Set(paid).size).toBe(paid.length);
  const store = await openStore(url);
  expect(await store.list({ status: "done" }).finally(() => store.close())).toHaveLength(1000);
  // A call that the kill cut off is not made again, so its thread may have none.
  const known = threads.filter(({ view }) => view.messages[1].parts[0].output === "Paid");
  expect(known.filter(({ id }) => !paid.includes(id))).toEqual([]);
  expect(known.length).toBeGreaterThanOrEqual(700);
}, 400_000);
