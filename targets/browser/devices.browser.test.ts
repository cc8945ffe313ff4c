import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../node/cli/cli.fixture.js";
import { workspace } from "../node/scratch.fixture.js";
import { listen } from "../suite/listen.fixture.js";
import { startWorker } from "../workers/workerd.fixture.js";
import { serveSite } from "./chromium.fixture.js";
import { startBrowser } from "./engines.fixture.js";

const [passphrase, token] = ["seven otters paddle north", "a token"];

test("a turn begun offline in Chromium goes on in Firefox and ends on Node, through a hub that cannot read it", {
  timeout: 400_000,
}, async () => {
  const [site, unused, folder] = [
    await serveSite("devices-page.fixture.ts"),
    await listen(() => {}),
    workspace({}),
  ];
  onTestFinished(site.stop);
  // Nothing listens at the hub's address until the turn has begun.
  const hub = unused.url;
  unused.stop();

  async function deviceIn(engine) {
    const browser = await startBrowser(engine);
    onTestFinished(() => browser.stop());
    const tab = await browser.open(site.url);
    await tab.evaluate((options) => openDevice(options), { passphrase, hub, token, device: engine });
    return (...call) => tab.evaluate(([name, argument]) => device[name](argument), call);
  }
  const chromium = await deviceIn("chromium");
  expect([await chromium("run", "Write the hidden words"), await chromium("sync")]).toEqual([
    "paused",
    "sync_failed",
  ]);

  const variables = { TOKEN: token, SITE: new URL(site.url).origin };
  const worker = await startWorker(new URL("../workers/hub.fixture.ts", import.meta.url), {
    objects: ["Threads"],
    variables,
    folder,
    port: Number(new URL(hub).port),
  });
  onTestFinished(() => worker.stop());
  const [firefox, node] = [await deviceIn("firefox"), await project(["Both hidden words are written."])];
  const victor = (...args) => node.victor(args, "", { VICTOR_PASSPHRASE: passphrase, VICTOR_TOKEN: token });
  expect(await chromium("sync")).toMatchObject({ sent: 1 });
  expect((await victor("sync", hub, "--device", "node")).stdout).toBe("Sent 0, received 1.\n");
  expect([await firefox("sync"), await firefox("approve")]).toMatchObject([
    { received: 1 },
    "held_elsewhere",
  ]);

  await chromium("sync");
  await chromium("handOver", "firefox");
  for (const device of [chromium, firefox]) await device("sync");
  expect([await chromium("approve"), await firefox("approve")]).toEqual(["held_elsewhere", "paused"]);

  await firefox("handOver", "node");
  await firefox("sync");
  await victor("sync", hub);
  const ended = await victor("sessions", "resume", "trip", "--yes", "--harness", "off", ...node.model);
  expect(ended).toMatchObject({ code: 0, stdout: "Both hidden words are written.\n" });
  expect([node.read("first.txt"), node.read("second.txt")]).toEqual([undefined, "The second hidden word"]);
  expect(JSON.stringify(node.requests[0].messages)).toContain("Write the hidden words");

  await victor("sync", hub);
  await chromium("sync");
  expect([await chromium("answer"), await chromium("read", "first.txt")]).toEqual([
    "Both hidden words are written.",
    "The first hidden word",
  ]);

  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((own) => own.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join();
  expect(stored).toContain("victor.hub:");
  for (const text of [
    "hidden",
    btoa("The first hidden word"),
    "first.txt",
    "write_file",
    '"trip"',
    "firefox",
    "otters",
  ])
    expect(stored.includes(text), text).toBe(false);
});
