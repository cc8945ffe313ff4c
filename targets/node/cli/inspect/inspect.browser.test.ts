import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Database from "libsql";
import { afterAll, afterEach, expect, test } from "vitest";
import { startChromium } from "../../../browser/chromium.fixture.js";
import { calls, MAIN, project } from "../cli.fixture.js";

const browser = await startChromium();
afterAll(() => browser.stop());
afterEach(() => browser.closeTabs());

const golden = (name) => readFileSync(new URL(`../../golden/format-1/${name}`, import.meta.url));
const button = (place, name) => place.getByRole("button", { name });

/** Starts the inspector, and opens the one address that it prints. */
async function inspect({ start }, ...args) {
  const { child, ended } = start(["inspect", "--port", "0", ...args]);
  const [printed] = await Promise.race([
    once(child.stdout, "data"),
    ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  expect(printed).toMatch(/^http:\S+\n$/);
  return browser.open(printed.trim());
}

test("the threads of format 1 show with what they have, from a database and from an export", async () => {
  const own = await project([], { "old.db": golden("threads.sqlite"), "agent.jsonl": golden("agent.jsonl") });
  const page = await inspect(own, "--db", "old.db");
  for (const [thread, row] of [
    ["agent", /^write_file.*Created a\.txt/],
    ["graph", /^0\. start/],
    ["team", /^0\. start task/],
  ]) {
    await page.getByRole("link", { name: "Threads" }).click();
    await page.locator(`a[href="#/threads/${thread}"]`).click();
    await button(page, row).first().waitFor();
    for (const span of await page.locator(".span:visible").all()) {
      await span.click();
      await page.getByRole("complementary").getByRole("heading").first().waitFor();
    }
    expect(await page.locator("#problem").textContent()).toBe("");
  }
  await page.getByRole("link", { name: "Inbox" }).click();
  await button(page, "Allow").first().click();
  await page.getByRole("alert").getByText("--agent MODULE").waitFor();

  const exported = await inspect(own, "agent.jsonl");
  await exported.getByRole("link", { name: "Go" }).click();
  await button(exported, /^scripted/)
    .first()
    .click();
  await exported.getByRole("complementary").getByText("Be brief.").waitFor();
  expect(own.read("agent.jsonl")).toBe(`${golden("agent.jsonl")}`);
});

test("a turn of victor run is forked, saved as a case and evaluated, and writes its file only once", async () => {
  const turn = [calls("write_file", { path: "a", content: "new" }), "It is written."];
  const own = await project([...turn, ...turn, ...turn]);
  await own.victor(["run", "--yes", "--harness", "off", ...own.model, "Write a"]);
  writeFileSync(join(own.root, "a"), "mine");
  const page = await inspect(own, "--harness", "off");
  await page.getByRole("link", { name: "Write a" }).click();
  await button(page, "Save as a case").click();
  for (const outcome of ["Saved as case 1 of cases.jsonl", "give it another id"]) {
    await button(page, "Save to cases.jsonl").click();
    await page.getByText(outcome).waitFor();
  }
  await button(page, /^openai-compatible/)
    .first()
    .click();
  await page.getByText("Fork from here").click();
  await button(page, "Run the fork").click();
  await button(page, "Use the original's result").click();
  await page.getByRole("row", { name: "Answer It is written. It is written." }).waitFor();

  expect((await own.victor(["eval", "cases.jsonl", ...own.model])).stderr).toContain("--agent victor");
  const { code, stdout } = await own.victor([
    "eval",
    "cases.jsonl",
    "--agent",
    "victor",
    "--html",
    "report.html",
    ...own.model,
  ]);
  expect([code, stdout, own.read("a")]).toEqual([
    0,
    expect.stringMatching(/^victor on \S+ scores 100/),
    "mine",
  ]);
  await page.goto(page.url().replace(/#.*/, /inspect(#[^"]+)/.exec(own.read("report.html"))[1]));
  await page.getByText("the run of a saved case").waitFor();
});

test("an agent's module gives the inspector its store and its tools, and victor eval its model", async () => {
  const own = await project([calls("pay", {}), "Paid.", calls("pay", {}), "Paid.", "No."]);
  const from = (path) => JSON.stringify(new URL(`../../../${path}`, pathToFileURL(MAIN)));
  const module = `import { appendFileSync } from "node:fs";
    import { Agent, tool } from ${from("src/index.js")};
    import { openaiCompatible } from ${from("src/adapters/providers/index.js")};
    import { openStore } from ${from("targets/node/index.js")};
    const pay = tool({ name: "pay", description: "Pay", needsApproval: true, execute: () => appendFileSync("paid", "1") });
    const model = openaiCompatible("mock", { baseURL: "${own.url}" });
    export const agent = new Agent({ model, tools: [pay], store: await openStore("app.db") });
    await agent.run("Pay it", { thread: "t", key: "once" });`;
  writeFileSync(join(own.root, "agent.mjs"), module);
  const page = await inspect(own, "--agent", "agent.mjs", "--cases", "tests/own.jsonl");
  await page.getByRole("link", { name: "Pay it" }).click();
  await button(page, "Allow").click();
  await page.locator(".answer", { hasText: "Paid." }).waitFor();
  await button(page, "Save as a case").click();
  await button(page, "Save to tests/own.jsonl").click();
  await page.getByText("Saved as case 1").waitFor();
  const { stdout } = await own.victor(["eval", "tests/own.jsonl", "--agent", "agent.mjs"]);
  expect([stdout, own.read("paid")]).toEqual([expect.stringContaining("scores 100"), "1"]);
  const failed = await own.victor(["eval", "tests/own.jsonl", "--agent", "agent.mjs"]);
  expect(failed).toMatchObject({ code: 5, stderr: expect.stringContaining("Expected these calls") });
});

test("a running app is inspected with its token, which the page never gets", async () => {
  const own = await project(["Hello."], { "empty.jsonl": "" });
  new Database(join(own.root, "other.db")).exec("CREATE TABLE customers (name TEXT)");
  const { address, token, headers } = await own.listen("serve");
  await fetch(`${address}/threads/t/runs`, { method: "POST", headers, body: '{"input":"Good day"}' });
  const refusals = {
    "Sign in as staff": [address],
    "has no inspector": [own.url],
    "There is no file": ["nowhere.db"],
    "is neither a database": ["empty.jsonl"],
    '"other.db" is neither': ["--db", "other.db"],
  };
  for (const [message, args] of Object.entries(refusals))
    expect(await own.victor(["inspect", "--port", "0", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });

  const page = await inspect(own, "--db", address, "--token", token);
  await page.getByRole("link", { name: "Good day" }).click();
  await page.getByRole("button", { name: "Good", exact: true }).click();
  await page.locator(".good[aria-pressed=true]").waitFor();
  expect(await page.evaluate("localStorage.token")).not.toBe(token);
  expect((await fetch(new URL("/inspect/threads", page.url()))).status).toBe(401);
});
