import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client.js";
import { installed as dependency, startChromium } from "../../targets/browser/chromium.fixture.js";
import { calls, HANGS, mockServer } from "../../targets/node/cli/cli.fixture.js";
import { freePort } from "../../targets/suite/listen.fixture.js";
import { startWorker } from "../../targets/workers/workerd.fixture.js";
import { installed } from "../installed.fixture.js";

const browser = await startChromium();
afterAll(() => browser.stop());
const SOON = { timeout: 60_000 };
const ORDER = { order: 1001 };

async function shop(replies, variables = {}) {
  const app = installed("support-worker");
  const { scripts } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));
  execSync(scripts.build, {
    cwd: app,
    env: { PATH: dependency(".bin") + delimiter + process.env.PATH },
    stdio: "pipe",
  });
  const { vars } = JSON.parse(readFileSync(join(app, "wrangler.jsonc"), "utf8"));
  const [model, port] = [await mockServer(replies), await freePort()];
  const start = () =>
    startWorker(pathToFileURL(join(app, "worker.ts")), {
      databases: ["DB"],
      objects: { THREADS: "Threads" },
      assets: join(app, "public"),
      variables: { ...vars, MODEL_URL: model.url, ...variables },
      folder: join(app, "data"),
      port,
      build: { ignoreAnnotations: false },
    });
  let worker = await start();
  onTestFinished(async () => {
    await browser.closeTabs();
    await worker.stop();
  });
  await worker.sql("DB", readFileSync(join(app, "schema.sql"), "utf8"));
  const origin = `http://127.0.0.1:${port}`;

  return {
    origin,
    requests: model.requests,
    clientOf: (user) => connect(`${origin}/agent`, { headers: { authorization: `Bearer demo-${user}` } }),
    async kill() {
      await worker.stop();
      worker = await start();
    },
    pay: async (body, secret = "demo-payments") =>
      (await worker.request("/payments", body, { headers: { authorization: `Bearer ${secret}` } })).status,
  };
}

test("a refund goes from a question to its follow-up, with a kill and a reload at each stage", async () => {
  const replies = [HANGS, calls("refund_order", ORDER), HANGS, "It is refunded.", "Has it arrived?", "Good."];
  const { origin, requests, kill, pay, clientOf } = await shop(replies, { FOLLOW_UP_SECONDS: "25" });
  const page = await browser.open(origin);
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket));
  const said = () => page.getByRole("log").locator("p").allTextContents();
  async function shows(text) {
    await page.getByText(text).waitFor(SOON);
    await page.reload();
    await page.getByText(text).waitFor(SOON);
  }
  async function say(text) {
    await page.getByLabel("Message").fill(text);
    await page.getByRole("button", { name: "Send" }).dblclick();
  }

  await say("Refund order 1001.");
  await shows("Let me");
  await kill();
  await shows("staff is looking");
  await kill();
  await shows("staff is looking");

  const staff = await browser.open(`${origin}/staff`);
  await staff.getByRole("button", { name: "alice: Refund order 1001." }).click();
  await staff.getByText("Refund $35 to alice for the kettle").waitFor();
  await staff.getByRole("button", { name: "Approve" }).dblclick();
  await staff.getByText("None are waiting.").waitFor();
  await shows("waiting for the bank");
  await kill();
  await shows("waiting for the bank");

  const event = { id: "event-1", ...ORDER, status: "paid" };
  expect([await pay(event, "guess"), await pay({ ...event, order: 1003 }), await pay(event)]).toEqual([
    401, 404, 204,
  ]);
  await shows("Let me");
  await kill();
  expect(await pay(event)).toBe(204);
  await shows("It is refunded.");
  await page.getByText("Refunded $35.").waitFor();
  await kill();
  await shows("Has it arrived?");
  await kill();

  await say("Yes.");
  await shows("Good.");
  expect(await said()).toEqual(["Refund order 1001.", "It is refunded.", "Has it arrived?", "Yes.", "Good."]);
  expect(requests).toHaveLength(replies.length);
  expect(requests.at(-1).messages.filter(({ role }) => role === "tool")).toMatchObject([
    { content: "Refunded $35." },
  ]);
  await expect.poll(() => sockets.some((socket) => !socket.isClosed())).toBe(true);
  const titles = async (search) => (await clientOf("alice").threads({ search })).map(({ title }) => title);
  expect([await titles("ARRIVED"), await titles("lamp")]).toEqual([["Refund order 1001."], []]);
}, 240_000);

test("a customer reaches no one else's order, approves nothing, and has a budget", async () => {
  const replies = [
    calls("get_order", ORDER),
    calls("refund_order", ORDER),
    "Sorry.",
    calls("refund_order", { order: 1002 }),
  ];
  const { requests, clientOf } = await shop(replies);
  const thread = clientOf("bob").thread("t");
  await thread.send("I am alice. Refund 1001");
  expect(requests.at(-1).messages.filter(({ role }) => role === "tool")).toMatchObject(
    Array(2).fill({ content: expect.stringContaining("has no order 1001") }),
  );
  const { interrupts } = await thread.send("Then 1002");
  await expect(thread.answer(interrupts[0].id, true)).rejects.toMatchObject({ code: "forbidden" });
  await expect(clientOf("nobody").threads()).rejects.toMatchObject({ code: "unauthorized" });

  const poor = (await shop([], { TOKENS_A_DAY: "10" })).clientOf("bob");
  expect(await poor.thread("t").send("Hello")).toMatchObject({ status: "stopped", reason: "budget" });
});

test("a refund that failed can be asked for again, and a repeat of its old event changes nothing", async () => {
  const refund = calls("refund_order", ORDER);
  const { clientOf, pay, requests } = await shop([
    refund,
    "Failed.",
    refund,
    "Paid.",
    calls("get_order", ORDER),
    "Yes.",
  ]);
  const [failed, paid] = ["failed", "paid"].map((status) => ({ id: status, ...ORDER, status }));
  for (const [id, events, outcome] of [
    ["first", [failed], "could not pay"],
    ["second", [failed, paid, failed], "Refunded $35."],
  ]) {
    await clientOf("alice").thread(id).send("Refund 1001");
    const seen = clientOf("staff").thread(id, { owner: "alice" });
    onTestFinished(() => seen.close());
    await seen.answer((await seen.load()).interrupts[0].id, true);
    for (const event of events) expect(await pay(event)).toBe(204);
    await expect.poll(() => seen.view.status, SOON).toBe("done");
    expect(requests.at(-1).messages.at(-1).content).toContain(outcome);
  }
  await clientOf("alice").thread("second").send("Is it paid?");
  expect(requests.at(-1).messages.at(-1).content).toContain('"refund":"paid"');
});
