// A real Temporal server, and worker processes that share one Postgres database.
import { execFile, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { example, installed } from "../../../examples/installed.fixture.js";
import { seldom } from "../../../scripts/seldom/install.mjs";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { INPUTS, threeKinds } from "../../suite/kinds.fixture.js";
import { freePort } from "../../suite/listen.fixture.js";
import { scriptProject } from "../../suite/script.fixture.js";
import { visitedServer } from "../../suite/visits.fixture.js";
import { startPostgres } from "../postgres/server.fixture.js";
import { answerSignal, answerUpdate, deliverSignal, standingQuery } from "./workflow.js";

const require = createRequire(import.meta.url);
const SDK = seldom("@temporalio/worker");
const { Client, Connection } = require(seldom("@temporalio/client"));
const { bundleWorkflowCode, DefaultLogger } = require(SDK);
const SOON = { timeout: 90_000, interval: 200 };

const { folder } = await scriptProject(new URL("worker.fixture.ts", import.meta.url));
const port = await freePort();
const address = `127.0.0.1:${port}`;
const children = [
  spawn("temporal", ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", `${port}`], {
    stdio: "ignore",
  }),
];
await once(children[0], "spawn");
const server = await visitedServer();
const postgres = await startPostgres();
const store = await openStore(postgres.url);
const kinds = threeKinds(store);
afterAll(async () => {
  for (const child of children) child.kill("SIGKILL");
  server.stop();
  await store.close();
  await postgres.stop();
});
beforeEach(() => server.hold(true));

const workflowsPath = fileURLToPath(
  new URL("../../../dist/targets/node/temporal/workflow.js", import.meta.url),
);
const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
writeFileSync(join(folder, "workflows.js"), code);
const client = new Client({ connection: await vi.waitFor(() => Connection.connect({ address }), SOON) });

async function startWorker() {
  const child = fork(join(folder, "main.js"), [SDK, address, folder, server.url, postgres.url]);
  children.push(child);
  await once(child, "message");
}
await Promise.all([startWorker(), startWorker()]);
const workerOf = (thread) => children.find(({ pid }) => `${pid}` === server.held.get(thread).worker);

const actionFor = (workflowId, runnable, input = INPUTS[runnable] ?? "Go") => ({
  workflowId,
  taskQueue: "agents",
  args: [{ runnable, input, metadata: { customer: "Ada" }, activity: { heartbeatTimeout: "8 s" } }],
});
const start = (...args) => client.workflow.start("victorRun", actionFor(...args));

async function pausedAt(handle) {
  await expect.poll(async () => (await handle.query(standingQuery)).status, SOON).toBe("paused");
  return (await handle.query(standingQuery)).pending[0];
}

test("an update or a signal approves, and a wrong answer leaves the run waiting", async () => {
  const [updated, signalled] = await Promise.all([
    start("updated", "payment"),
    start("signalled", "payment"),
  ]);
  const id = await pausedAt(updated);
  await expect(updated.executeUpdate(answerUpdate, { args: [{ other: true }] })).rejects.toMatchObject({
    cause: { type: "unknown_interrupt" },
  });
  expect(await updated.executeUpdate(answerUpdate, { args: [{ [id]: { approved: true } }] })).toEqual({
    thread: "updated",
    status: "done",
    pending: [],
  });
  expect((await kinds.payment.state("updated")).text).toBe("Ada was paid in a worker");

  await signalled.signal(answerSignal, { other: true });
  await signalled.signal(answerSignal, { [await pausedAt(signalled)]: { approved: true } });
  expect((await signalled.result()).status).toBe("done");
});

test("a timer ends a sleep, a signal a wait, and a scheduled turn comes after the workflow has ended", async () => {
  const handle = await start("patient", "patient", { log: [] });
  await server.reaches("patient", "slept");
  await handle.signal(deliverSignal, { name: "paid", value: 25 });
  expect((await handle.result()).status).toBe("done");
  await expect
    .poll(async () => (await kinds.patient.state("patient")).state.log, SOON)
    .toEqual([25, "followed"]);
  await server.reaches("patient", "slept", "followed");
});

test("the manual's worker and client run", async () => {
  const app = installed();
  symlinkSync(seldom("@temporalio"), join(app, "node_modules/@temporalio"));
  const given = `import { Agent } from "victor-edge";
    import { scriptedModel } from "victor-edge/testing";
    const tools = [{ name: "refund", needsApproval: true, execute() {} }];
    const agent = new Agent({ model: scriptedModel([{ calls: [{ name: "refund" }] }, "Refunded."]), tools });
    const address = "${address}";`;
  const samples = ["Worker.create", "workflow.start"].map((words) => example("guides/scaling", words));
  writeFileSync(join(app, "main.js"), [given, ...samples, "worker.shutdown(); await running;"].join("\n"));
  expect((await promisify(execFile)(process.execPath, ["main.js"], { cwd: app })).stdout).toBe("Refunded.\n");
});

test("cancelling stops the run, and an unknown name fails at once", async () => {
  const handle = await start("cancelled", "agent");
  await server.reaches("cancelled", "first", "slow");
  await handle.cancel();
  await expect(handle.result()).rejects.toMatchObject({ cause: { name: "CancelledFailure" } });
  expect(await kinds.agent.state("cancelled")).toMatchObject({ status: "stopped", reason: "aborted" });
  await expect((await start("unknown", "nobody")).result()).rejects.toMatchObject({
    cause: { cause: { type: "not_found" } },
  });
});

test("a schedule gives each run a thread", async () => {
  server.hold(false);
  const action = { type: "startWorkflow", workflowType: "victorRun", ...actionFor("nightly", "graph") };
  const schedule = await client.schedule.create({
    scheduleId: "s",
    spec: { intervals: [{ every: "2 s" }] },
    action,
  });
  await expect
    .poll(async () => (await store.list({ prefix: "nightly", status: "done" })).length, SOON)
    .toBeGreaterThan(1);
  await schedule.delete();
});

test("each firing of a cron is a turn", async () => {
  server.hold(false);
  const handle = await client.workflow.start("victorRun", {
    ...actionFor("cron", "graph"),
    cronSchedule: "@every 2s",
  });
  const turns = async () =>
    (await store.read("cron")).filter(({ type, scope }) => type === "run.start" && !scope).length;
  await expect.poll(turns, SOON).toBeGreaterThan(1);
  await handle.terminate();
});

test("a worker that shuts down after an approval hands the run on", async () => {
  const handle = await start("handed", "approved");
  await handle.signal(answerSignal, { [await pausedAt(handle)]: { approved: true } });
  await server.reaches("handed", "first", "slow");
  workerOf("handed").kill("SIGTERM");
  await Promise.all([server.reaches("handed", "first", "slow", "slow"), startWorker()]);
  server.release("handed");
  expect((await handle.result()).status).toBe("done");
});

test("100 runs finish though a worker is killed, and no finished call runs again", async () => {
  const runs = Array.from({ length: 100 }, (_, index) => [`run-${index}`, Object.keys(INPUTS)[index % 3]]);
  const handles = await Promise.all(runs.map((run) => start(...run)));
  await expect.poll(() => runs.every(([thread]) => server.held.has(thread)), SOON).toBe(true);
  const killed = workerOf("run-0");
  const cut = runs.filter(([thread]) => workerOf(thread) === killed).map(([thread]) => thread);
  killed.kill("SIGKILL");
  await once(killed, "exit");
  server.hold(false);

  const results = await Promise.all(handles.map((handle) => handle.result()));
  expect(results.map(({ status }) => status)).toEqual(runs.map(() => "done"));
  expect(runs.map(([thread]) => server.visitsOf(thread))).toEqual(
    runs.map(([thread]) => ["first", "slow", ...(cut.includes(thread) ? ["slow"] : [])]),
  );
  expect((await kinds.agent.state("run-0")).text).toBe("first,slow");
});
