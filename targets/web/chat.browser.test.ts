import { afterAll, afterEach, expect, test } from "vitest";
import { startChromium } from "../browser/chromium.fixture.js";
import { calls, HANGS, project } from "../node/cli/cli.fixture.js";

const browser = await startChromium();
afterAll(() => browser.stop());
afterEach(() => browser.closeTabs());

test("a streamed answer, an approval, a stop and a reload", async () => {
  let finish;
  const rest = new Promise((resolve) => {
    finish = resolve;
  });
  const hostile =
    '\n\n<img src="/leak" onerror="window.ran = 1"> ![x](http://127.0.0.1:1/leak) [go](javascript:ran=1)';
  const replies = [
    { thinking: "Hm.", text: "It is **hi", rest },
    calls("read_file", { path: "long" }),
    calls("write_file", { path: "a", content: "new\n" }),
    "Done.",
    HANGS,
    calls("delete_file", { path: "a" }),
    "Refused.",
  ];
  const { listen, read } = await project(replies, { a: "old\n", long: "line\n".repeat(5000) });
  const page = await browser.open((await listen("ui", "--token", "t")).address);
  const requested = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.getByLabel("token").fill("t");
  await page.keyboard.press("Enter");
  await page.getByLabel("approvals").waitFor();
  const log = page.getByRole("log");
  const say = async (text) => {
    await page.getByRole("button", { name: "Send", disabled: false }).waitFor();
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
  };

  await say("The tide?");
  await log.getByText("It is **hi").waitFor();
  await page.reload();
  await log.getByText("It is **hi").waitFor();
  finish(`gh**.${hostile}`);
  await log.locator("strong", { hasText: "high" }).waitFor();
  await page.getByText(/100 in, 7 out · 90% cached · first token/).waitFor();
  expect([await log.locator("img, [href^=javascript]").count(), await page.evaluate("window.ran")]).toEqual([
    0,
    undefined,
  ]);

  await say("Change it");
  await log.locator(".approval .added", { hasText: "+new" }).waitFor();
  await page.reload();
  await log.locator(".approval:focus").waitFor();
  expect(read("a")).toBe("old\n");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await log.getByText("Done.", { exact: true }).waitFor();
  expect(read("a")).toBe("new\n");

  await say("Wait");
  await log.getByText("Let me").waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  await log.getByText("Stopped.").waitFor();
  await page.getByLabel("approvals").selectOption("read only");
  await say("Delete it");
  await log.getByText("Refused.").waitFor();

  await page.getByRole("button", { name: "New thread" }).click();
  await log.getByText("Ask about this folder").waitFor();
  await page.getByRole("link", { name: "The tide?" }).click();
  await log.getByText("Refused.").waitFor();
  expect(await log.locator(".user").allTextContents()).toEqual([
    "The tide?",
    "Change it",
    "Wait",
    "Delete it",
  ]);
  expect(await log.locator(".step summary").allTextContents()).toEqual(
    [/^✓read_filelongpruned[\d.]+ m?s$/, /^✓write_file/, /^✗delete_file/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  await log.getByText("Timeline").nth(1).click();
  await expect.poll(() => log.locator(".timeline .bar").count()).toBe(5);
  expect(requested.filter((url) => url.includes("leak"))).toEqual([]);
});

test("the printed address signs in, and its token goes into no address or referrer", async () => {
  const { address, token } = await (await project(["Hello"])).listen("ui");
  const { origin } = new URL(address);
  const page = await browser.open("about:blank");
  const sent = [];
  page.on("request", (request) => sent.push(request.url().replace(/#.*/, ""), request.headers().referer));
  await page.goto(origin);
  await page.getByLabel("token").waitFor();
  await page.goto(address);
  await page.getByLabel("approvals").waitFor();
  expect(page.url()).toMatch(new RegExp(`^${origin}/#\\w{26}$`));
  await page.getByLabel("Message").fill("Hi");
  await page.keyboard.press("Enter");
  await page.getByRole("log").getByText("Hello").waitFor();

  await page.reload();
  for (const tab of [page, await browser.open(page.url())])
    await tab.getByRole("log").getByText("Hello").waitFor();
  await (await browser.open(address)).getByRole("link", { name: "Hi" }).waitFor();
  expect(sent.join()).not.toContain(token);
});

test("read only, chosen while the model writes, holds for its call", async () => {
  let finish;
  const rest = new Promise((resolve) => {
    finish = resolve;
  });
  const { listen, read } = await project([
    { ...calls("write_file", { path: "a", content: "x" }, "Let me"), rest },
    "Refused.",
  ]);
  const page = await browser.open((await listen("ui", "--yes")).address);
  await page.getByLabel("approvals").waitFor();
  await page.getByLabel("Message").fill("Write");
  await page.keyboard.press("Enter");
  await page.getByRole("log").getByText("Let me").waitFor();
  await Promise.all([
    page.waitForResponse((response) => response.request().method() === "PATCH"),
    page.getByLabel("approvals").selectOption("read only"),
  ]);
  finish(".");
  await page.getByRole("log").getByText("Refused.").waitFor();
  expect(read("a")).toBeUndefined();
});
