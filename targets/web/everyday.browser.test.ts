import { readFileSync } from "node:fs";
import { afterAll, afterEach, expect, test } from "vitest";
import { connect } from "../../src/client.js";
import { installed, startChromium } from "../browser/chromium.fixture.js";
import { calls, HANGS, project } from "../node/cli/cli.fixture.js";
import { freePort } from "../suite/listen.fixture.js";

const browser = await startChromium();
afterAll(() => browser.stop());
afterEach(() => browser.closeTabs());

async function open(address) {
  const page = await browser.open(address);
  await page.getByLabel("approvals").waitFor();
  const press = (name) => page.getByRole("button", { name, exact: true, disabled: false });
  return {
    page,
    press,
    log: page.getByRole("log"),
    said: () => page.locator(".user, .reply:not(:empty)").allTextContents(),
    async say(text) {
      await page.getByLabel("Message").fill(text);
      await press("Send").dblclick();
    },
  };
}

test("a failed reply is retried, an answer regenerated and a message edited, with its attachment", async () => {
  const { listen, requests } = await project([400, "First.", "Second.", "Third.", HANGS]);
  const { page, log, say, said, press } = await open((await listen("ui")).address);
  await page
    .locator("#picker")
    .setInputFiles({ name: "a.ts", mimeType: "video/mp2t", buffer: Buffer.from("let tide;") });
  const refused = [];
  page.on("dialog", (dialog) => refused.push(dialog.message()) && dialog.accept());
  const bad = {
    latin: Buffer.from("café", "latin1"),
    empty: Buffer.alloc(0),
    huge: Buffer.alloc(7_000_000, "a"),
  };
  await page
    .locator("#picker")
    .setInputFiles(Object.entries(bad).map(([name, buffer]) => ({ name, mimeType: "text/plain", buffer })));
  await expect.poll(() => refused.join()).toMatch(/"latin".*UTF-8.*"empty" is empty.*"huge" is too large/);
  await say("Explain");
  await press("Retry").click();
  await log.getByText("First.").waitFor();
  await press("Regenerate").click();
  await log.getByText("Second.").waitFor();
  await press("Edit").click();
  await page.getByLabel("New text").fill("Shorten");
  await page.keyboard.press("Enter");
  await log.getByText("Third.").waitFor();
  expect(await said()).toEqual(["a.tsShorten", "Third."]);
  expect(JSON.stringify(requests.at(-1).messages.slice(1))).toMatch(/^(?!.*Explain).*let tide;.*Shorten/);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await press("Copy").last().click();
  await press("Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("Third.");

  await say("More");
  await log.getByText("Let me").waitFor();
  await page.getByLabel("Message").fill("A draft");
  await press("Stop").click();
  await log.getByText("Stopped.").waitFor();
  await page.reload();
  await log.getByText("Let me").waitFor();
  expect(await page.getByLabel("Message").inputValue()).toBe("A draft");
});

test("after a crash the page says so, and the restarted server finishes the reply in its place", async () => {
  const { listen } = await project([HANGS, "All of it.", "Next."]);
  const args = ["ui", "--token", "t", "--port", `${await freePort()}`];
  const { address, kill } = await listen(...args);
  const { page, log, say, said } = await open(`${address}/#token=t`);
  await say("Tell me");
  await log.getByText("Let me").waitFor();
  await kill();
  await page.getByText("The server cannot be reached").waitFor();
  await listen(...args);
  await log.getByText("All of it.").waitFor();
  await say("And then?");
  await log.getByText("Next.").waitFor();
  expect(await said()).toEqual(["Tell me", "All of it.", "And then?", "Next."]);
});

test("a second tab keeps up, the mode is the thread's, and half a batch of answers outlasts a reload", async () => {
  const both = { calls: ["a", "b"].map((path) => calls("write_file", { path, content: "x" })) };
  const { listen, read } = await project([both, "Written."]);
  const { address } = await listen("ui", "--yes");
  const one = await open(address);
  await one.page.getByLabel("approvals").selectOption("ask");
  const two = await open(one.page.url());
  await one.say("Write two");
  await two.page.locator("nav a.paused").waitFor();
  expect(await two.page.getByLabel("approvals").inputValue()).toBe("ask");

  await one.press("Allow").first().dblclick();
  await expect
    .poll(() => two.log.locator(".approval pre").allTextContents())
    .toEqual([expect.stringContaining("b/b")]);
  await one.page.reload();
  await one.log.locator(".approval:focus").waitFor();
  expect(await one.log.locator(".approval").count()).toBe(1);
  await one.press("Decline").click();
  await two.log.getByText("Written.").waitFor();
  await two.page.locator("nav a.done").waitFor();
  expect([read("a"), read("b"), await one.page.evaluate(() => document.activeElement.id)]).toEqual([
    "x",
    undefined,
    "input",
  ]);

  await two.press("New thread").click();
  await expect.poll(() => two.page.getByLabel("approvals").inputValue()).toBe("allow all");
});

test("threads past the 50th are reached, and one is found, renamed and deleted", async () => {
  const { listen } = await project(
    Array.from({ length: 55 }, (_, number) => (number ? "Yes." : "A narwhal.")),
  );
  const { address, headers } = await listen("ui");
  const client = connect(new URL(address).origin, { headers });
  for (let number = 0; number < 55; number++) await client.thread(`t${number}`).send(`Question ${number}`);
  const { page, press } = await open(address);
  const links = page.getByRole("navigation").getByRole("link");
  await press("Show more").click();
  await expect.poll(() => links.count()).toBe(55);

  await page.getByLabel("Search threads").fill("NARWHAL");
  await expect.poll(() => links.allTextContents(), { timeout: 20_000 }).toEqual(["Question 0"]);
  await links.click();
  page.on("dialog", (dialog) => dialog.accept("<b>Whales</b>"));
  await press("Rename").click();
  await page.getByRole("link", { name: "<b>Whales</b>" }).waitFor();
  await press("Delete").click();
  await page.getByText("No thread has these words.").waitFor();
  expect(await client.threads({ limit: 100 })).toHaveLength(54);
});

test("axe finds nothing serious, in light and dark, on a desktop and a phone", async () => {
  const markdown =
    "# Tides\n\nSee [this](https://a.test).\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```py\n# Turn\ndef f(x): return 'a', 1\n```\n\n- One\n\n> Two";
  const { listen } = await project(
    [
      { ...calls("read_file", { path: "a" }), thinking: "Hm." },
      markdown,
      400,
      calls("write_file", { path: "a", content: "new\n" }),
    ],
    { a: "old\n" },
  );
  const { page, log, say, press } = await open((await listen("ui")).address);
  const findings = [];
  await page.evaluate(readFileSync(installed("axe-core/axe.min.js"), "utf8"));
  async function check(screen) {
    for (const width of [1280, 375])
      for (const colorScheme of ["light", "dark"]) {
        await page.setViewportSize({ width, height: 1400 });
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(() => axe.run());
        for (const { id, impact, nodes } of violations)
          if (impact === "serious" || impact === "critical")
            findings.push([screen, width, colorScheme, id, nodes[0].html]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      }
  }

  await check("empty");
  await say("Read it");
  await press("Regenerate").waitFor();
  await say("Change it");
  await press("Retry").waitFor();
  for (const summary of await log.locator("summary:visible").all()) await summary.click();
  await log.getByText("In all").waitFor();
  await check("failed");
  await press("Retry").click();
  await press("Allow").waitFor();
  await press("Edit").first().click();
  await check("approval");
  expect((await page.getByLabel("model").boundingBox()).width).toBeGreaterThan(240);
  await press("Threads").click();
  await check("list");
  expect(findings).toEqual([]);
});
