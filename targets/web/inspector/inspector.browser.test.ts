import { readFileSync } from "node:fs";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { shop } from "../../../src/adapters/inspector/shop.fixture.js";
import { installed, startChromium } from "../../browser/chromium.fixture.js";
import { listen } from "../../suite/listen.fixture.js";

const browser = await startChromium();
afterAll(() => browser.stop());
afterEach(() => browser.closeTabs());

const HTML = '<img src=/leak onerror=ran=1><b class="hostile">';

/** The shop under a path of a larger app. All that its models and tools say looks like HTML. */
async function inspected() {
  const own = shop({ mark: HTML, auth: () => ({ owner: "sam", staff: true }) });
  const server = await listen(
    getRequestListener(new Hono().route("/agent", own.app).fetch, { overrideGlobalObjects: false }),
  );
  onTestFinished(server.stop);
  const troubles = [];
  async function open(hash = "") {
    const page = await browser.open("about:blank");
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on(
      "request",
      (request) => request.url().startsWith(`${server.url}/agent/inspect`) || troubles.push(request.url()),
    );
    page.on(
      "console",
      (line) => line.text().includes("Content Security Policy") && troubles.push(line.text()),
    );
    await page.goto(`${server.url}/agent/inspect${hash}`);
    return page;
  }
  /** The text is shown as text, nothing was loaded or has failed, and axe finds nothing serious. */
  async function expectSound(page) {
    await page.getByText(HTML).locator("visible=true").first().waitFor();
    expect([
      await page.locator("img, .hostile").count(),
      await page.evaluate("window.ran"),
      troubles,
    ]).toEqual([0, undefined, []]);
    expect(await page.locator("#problem").textContent()).toBe("");
    await page.evaluate(readFileSync(installed("axe-core/axe.min.js"), "utf8"));
    const { violations } = await page.evaluate(() => axe.run());
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  }
  return { ...own, open, expectSound };
}

const button = (place, name) => place.getByRole("button", { name });

test("the list of threads and its filters", async () => {
  const { agent, open, expectSound } = await inspected();
  for (let count = 0; count < 52; count++) await agent.run(`Hello ${count}`, { thread: `t${count}` });
  await agent.run(`Where is 0 ${HTML}`, { thread: `a/b ${HTML}?#%` });
  const page = await open();
  const rows = page.locator("tbody tr");
  await expect.poll(() => rows.count(), { timeout: 20_000 }).toBe(50);
  await button(page, "Show more").click();
  await expect.poll(() => rows.count(), { timeout: 20_000 }).toBe(53);

  await page.getByLabel("Text").fill("hello 51");
  await page.keyboard.press("Enter");
  await expect.poll(() => rows.count(), { timeout: 20_000 }).toBe(1);
  await page.getByRole("combobox", { name: "Tool" }).selectOption("find_order");
  await page.getByText("No thread fits these filters.").waitFor();
  await page.getByLabel("Text").fill("");
  await page.getByLabel("Errors").selectOption("any");
  await page.reload();
  await rows.getByText("tool_failed").waitFor();
  await expectSound(page);
  await rows.getByRole("link").click();
  await page.getByRole("heading", { name: "Turn 1" }).waitFor();
});

test("a thread's timeline and prompts, live turns, marks and a downloaded case", async () => {
  const { agent, open, expectSound } = await inspected();
  await agent.run("Flaky", { thread: "t" });
  await agent.run("Broken", { thread: "t" }).catch(() => {});
  const page = await open("#/threads/t");
  await button(page, /Try 1 failed, then a wait Busy/).waitFor();
  await button(page, /model_failed It broke/).waitFor();

  await agent.run("Ask", { thread: "t" });
  await page.getByRole("heading", { name: "Turn 3" }).waitFor();
  await page.getByRole("article").nth(1).getByText("failed", { exact: true }).waitFor();
  const [turn, panel] = [page.getByRole("article").nth(2), page.getByRole("complementary")];
  await button(turn, /^find_order/).click();
  await panel.getByText(`Order 7 is in Oslo${HTML}`).waitFor();
  await button(turn, /^scripted:small/)
    .last()
    .click();
  await panel.getByText("80 of 100 input tokens came from the cache").waitFor();
  await panel.getByText(`Help.${HTML}`, { exact: true }).waitFor();
  await expectSound(page);

  await button(turn, "Bad").click();
  await button(turn, "Note").click();
  await panel.getByLabel("Note").fill(`Too slow ${HTML}`);
  await button(panel, "Save the note").click();
  await turn.getByText("sam: Too slow").waitFor();
  await button(turn, "Save as a case").click();
  await button(panel, "Download the case").click();
  await panel.getByText("Say what a right answer contains").waitFor();
  await panel.getByLabel("A right answer contains").fill("Oslo");
  await expectSound(page);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(panel, "Download the case").click(),
  ]);
  expect(JSON.parse(readFileSync(await download.path(), "utf8"))).toMatchObject({
    input: "Ask",
    expected: "Oslo",
    recorded: { results: [{ name: "expert" }] },
  });
});

test("the inbox", async () => {
  const { agent, done, open, expectSound } = await inspected();
  await agent.run(`Refund 1 ${HTML}`, { thread: "ana/t" });
  await agent.run("Refund 2", { thread: "own" });
  const page = await open("#/inbox");
  await expectSound(page);
  await button(page.getByRole("article").filter({ hasText: "Refund 1" }), "Allow").click();
  await expect.poll(() => page.getByRole("article").count(), { timeout: 20_000 }).toBe(1);
  await button(page, "Decline").click();
  await page.getByText("Nothing waits for a person.").waitFor();
  expect(done).toEqual(["refund 1"]);
});

test("a fork with another prompt and model asks before its effect, and is compared", async () => {
  const { agent, done, open, expectSound } = await inspected();
  await agent.run("Mail 4", { thread: "t" });
  const page = await open("#/threads/t");
  await button(page, /^scripted:small/)
    .first()
    .click();
  await page.getByText("Fork from here").click();
  await page.getByRole("textbox", { name: "System prompt" }).fill("Be brief.");
  const model = page.getByRole("combobox", { name: "Model" });
  await expect.poll(() => model.inputValue(), { timeout: 20_000 }).toBe("scripted:small");
  await model.selectOption("scripted:large");
  await button(page, "Run the fork").click();
  await page.getByText("the call would have a real effect").waitFor();
  await button(page, "Use the original's result").click();
  await page.getByRole("row", { name: /^Answer small says: Mailed 4.* large says: Mailed 4/ }).waitFor();
  await button(page.getByRole("region", { name: "Fork" }), /^scripted:large/)
    .first()
    .click();
  await page.getByRole("complementary").getByText("Be brief.").waitFor();
  await expectSound(page);
  expect(done).toEqual(["mail 4"]);
});

test("a graph and a team are drawn, and a graph is forked with another state", async () => {
  const { graph, desk, open, expectSound } = await inspected();
  await graph.invoke({ topic: HTML }, { thread: "g" });
  await desk.run(`Explain ${HTML}`, { thread: "d" });
  const page = await open("#/threads/d");
  const taken = (place) => place.locator("svg .node.taken title").allTextContents();
  await button(page, /^editor/)
    .first()
    .waitFor();
  expect(await taken(page)).toEqual(expect.arrayContaining(["writer", "editor"]));
  await expectSound(page);

  await page.goto(page.url().replace(/d$/, "g"));
  await button(page, /^0\. start topic/).click();
  expect([(await taken(page)).sort(), await page.locator("svg .node").count()]).toEqual([
    [`draft${HTML}`, "end", "publish", "start"],
    5,
  ]);
  await page.getByText("Fork from here").click();
  await page.getByLabel("Keys of the state").fill("isSecret");
  await button(page, "Run the fork").click();
  await page.getByText("as a JSON object").waitFor();
  await expectSound(page);
  await page.getByLabel("Keys of the state").fill('{ "isSecret": true }');
  await button(page, "Run the fork").click();
  await page.getByRole("row", { name: "State: shelved not set true" }).waitFor();
  expect(await taken(page.getByRole("region", { name: "Fork" }))).toContain("shelve");
  await expectSound(page);
});

test("the figures", async () => {
  const { agent, open, expectSound } = await inspected();
  await agent.run("Where is 0", { thread: "a", owner: HTML });
  await agent.run("Hello", { thread: "b" });
  const page = await open("#/figures");
  await page.getByRole("row", { name: /^All \$0\.03 330 .* 80% 1 0 3 1/ }).waitFor();
  await page.getByRole("combobox", { name: "By" }).selectOption("owner");
  await page.getByRole("row", { name: /^Others, or none \$0\.01/ }).waitFor();
  expect(await page.locator("figure canvas").count()).toBe(8);
  await expectSound(page);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download for Prometheus").click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toContain("victor_replies_total 3");
});
