import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { installed, quotaOf, startChromium } from "../../targets/browser/chromium.fixture.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { freePort, listen } from "../../targets/suite/listen.fixture.js";
import {
  ask,
  buildApp,
  button,
  choose,
  field,
  inSettings,
  saved,
  soon,
  sources,
  titles,
  useServer,
  write,
} from "./app.fixture.ts";

const [app, browser] = await Promise.all([buildApp(), startChromium()]);
afterAll(() => browser.stop().then(app.remove));

/** The app on an origin of its own. Its search model cannot be downloaded, so every test shows life without it. */
async function start(
  pages = { "/offline.js": "// Filling the cache takes seconds, and one test needs it." },
) {
  const site = await app.serve({ pages });
  onTestFinished(() => browser.closeTabs().finally(site.stop));
  return { site, open: (path = "") => browser.open(site.url + path) };
}

const textOf = (tab) => field(tab, "Text").inputValue();

async function expectAccessible(tab) {
  if (!(await tab.evaluate(() => "axe" in self)))
    await tab.evaluate(readFileSync(installed("axe-core/axe.min.js"), "utf8"));
  for (const [width, colorScheme] of [
    [360, "dark"],
    [1280, "light"],
  ]) {
    await tab.setViewportSize({ width, height: 900 });
    await tab.emulateMedia({ colorScheme });
    const { violations } = await tab.evaluate(() => axe.run({ resultTypes: ["violations"] }));
    expect(violations.map(({ id, nodes }) => [width, id, nodes[0].html])).toEqual([]);
    expect(await tab.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
}

/** Holds back every tab's saves, until the returned function is called. */
async function holdSaves(tab) {
  await tab.evaluate(
    () =>
      new Promise((held) =>
        navigator.locks.request(
          "notebook",
          () => new Promise((release) => held(void Object.assign(self, { release }))),
        ),
      ),
  );
  return () => tab.evaluate(() => release());
}

test("equal titles, a rename, the trash and search as you type", async () => {
  const tab = await (await start()).open();
  await write(tab, "Plan", "Café on Monday");
  await write(tab, "Plan", "Swim on Tuesday");
  await tab.reload();
  await soon(() => titles(tab)).toEqual(["Plan", "Plan"]);
  await field(tab, "Title").fill("Sport");
  await saved(tab);
  await tab.reload();
  await soon(() => titles(tab)).toEqual(["Sport", "Plan"]);

  await tab.keyboard.press("Control+k");
  await tab.locator("#query:focus").waitFor();
  await tab.keyboard.type("cafe mon");
  expect(await titles(tab)).toEqual(["Plan"]);
  await tab.keyboard.press("ArrowDown");
  await tab.keyboard.press("Enter");
  expect(await textOf(tab)).toBe("Café on Monday");
  await field(tab, "Search or ask").clear();

  await button(tab, "Move to the trash").click();
  expect(await titles(tab)).toEqual(["Sport"]);
  await button(tab, "Undo").click();
  expect(await textOf(tab)).toBe("Café on Monday");
  await button(tab, "Move to the trash").click();
  await tab.reload();
  await button(tab, "Trash").click();
  await soon(() => titles(tab)).toEqual(["Plan"]);
  tab.once("dialog", (dialog) => dialog.accept());
  await button(tab, "Empty the trash").click();
  await tab.getByText("The trash is empty.").waitFor();
});

test("no keystroke is lost by choosing another note, by closing the tab, or to another tab", async () => {
  const { open } = await start();
  const first = await open();
  await write(first, "One", "1");
  await write(first, "Two", "2");
  let second = await open();
  await choose(second, "One");
  let release = await holdSaves(first);
  await field(second, "Text").fill("1, then another note");
  await choose(second, "Two");
  await field(second, "Text").fill("2, then closed");
  await soon(() => first.evaluate(() => Object.values(localStorage).join())).toContain("then closed");
  await second.close();
  await release();
  await soon(() => textOf(first)).toBe("2, then closed");
  await choose(first, "One");
  expect(await textOf(first)).toBe("1, then another note");
  await saved(first);

  second = await open(new URL(first.url()).hash);
  await saved(second);
  release = await holdSaves(first);
  await field(first, "Text").fill("From the first");
  await field(second, "Text").fill("From the second");
  await release();
  for (const tab of [first, second]) await tab.getByText("changed in two places").waitFor();
  expect([await textOf(first), await textOf(second)]).toEqual(["From the first", "From the second"]);
  await expectAccessible(first);
  await button(first, "Show another").click();
  expect(await textOf(first)).toBe("From the second");
  await button(first, "Keep only this").click();
  await soon(() => titles(second)).toEqual(["One", "Two"]);
  expect(await second.locator("mark").count()).toBe(0);
});

/** Answers as llama.cpp does, with what `reply` makes of the prompt. */
async function modelServer(reply) {
  const server = await listen(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*");
    if (request.method !== "POST") return response.end('{"default_generation_settings":{"n_ctx":4096}}');
    const { messages } = JSON.parse(Buffer.concat(await request.toArray()));
    const content = await reply(messages.at(-1).content, response);
    response.setHeader("content-type", "text/event-stream");
    response.end(
      `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason: "stop" }] })}\n\ndata: [DONE]\n\n`,
    );
  });
  onTestFinished(server.stop);
  return server.url;
}

test("Ask shows the model the titles, lists what the answer used, and cancels an older question", async () => {
  const tab = await (await start()).open();
  const prompts = [];
  let isCancelled = false;
  const server = await modelServer((prompt, response) => {
    if (prompts.push(prompt) > 1) return "On **Friday**.";
    return new Promise(() => response.on("close", () => (isCancelled = true)));
  });
  await useServer(tab, server);
  await write(tab, "Car", "The mechanic comes on Friday.");
  await write(tab, "Bills", "The mechanic is paid.");
  await ask(tab, "Is the mechanic paid?");
  await soon(() => prompts.length).toBe(1);
  await ask(tab, "When is the mechanic here?");
  await soon(() => sources(tab)).toEqual(["Car"]);
  await soon(() => isCancelled).toBe(true);
  expect(await tab.locator(".answer .markdown").textContent()).toBe("On Friday.");
  expect(prompts[1]).toContain('Note "Car":\nThe mechanic comes on Friday.');
  expect(prompts[1]).toContain('Note "Bills"');
});

test("a note's text and a model's stay text", async () => {
  const { open, site } = await start();
  const tab = await open();
  const text = `<img src="/seen" onerror="document.title='ran'">

![photo](${site.url}/seen) <code><img src=/seen></code> [a](javascript:document.title='ran') [b](&#106;avascript:1)

<script>document.title='ran'</script>`;
  await useServer(tab, await modelServer(() => text));
  await write(tab, "<img src=/seen>", text);
  await button(tab, "Preview").click();
  await ask(tab, "photo");
  await tab.locator(".answer .markdown").waitFor();
  expect(await tab.locator("#app :is(img, script)").count()).toBe(0);
  expect(await tab.locator(".markdown a").allTextContents()).toEqual(["Image: photo", "Image: photo"]);
  expect(await tab.locator(".preview").textContent()).toContain("<script>");
  expect([await tab.title(), site.requests.includes("GET /seen")]).toEqual(["Notes", false]);
});

test("a folder is imported once, and exported again", async () => {
  const tab = await (await start()).open();
  const folder = workspace({ "Café.md": "\ufeffa\r\nb", "work/Café.md": "c", "work/photo.png": "PNG" });
  const status = tab.locator("#files-status");
  await button(tab, "Settings").click();
  await field(tab, "Import a folder").setInputFiles(folder);
  await soon(() => status.textContent()).toBe(
    "2 notes imported, 1 left out:work/photo.png It is not Markdown.",
  );
  await field(tab, "Import a folder").setInputFiles(folder);
  await soon(() => status.textContent()).toContain("0 notes imported, 2 already here");

  const [download] = await Promise.all([
    tab.waitForEvent("download"),
    button(tab, "Export as a zip").click(),
  ]);
  const files = Object.entries(unzipSync(readFileSync(await download.path())));
  expect(Object.fromEntries(files.map(([path, bytes]) => [path, strFromU8(bytes)]))).toEqual({
    "Notes/Café.md": "a\nb",
    "Notes/work/Café.md": "c",
  });
});

test("it opens the notes of version 0.1.0, is installable, and works offline after a restart", async () => {
  const { open, site } = await start({ "/blank": "<title>Blank</title>" });
  const tab = await open("/blank");
  await tab.evaluate(async () => {
    let folder = await navigator.storage.getDirectory();
    for (const name of ["victor-edge", "files", "notes"])
      folder = await folder.getDirectoryHandle(name, { create: true });
    const file = await folder.getFileHandle(`${encodeURIComponent("Car/service é")}.md`, { create: true });
    await new Blob(["On Friday"]).stream().pipeTo(await file.createWritable());
  });
  await tab.goto(site.url);
  await soon(() => titles(tab)).toEqual(["Car/service é"]);
  await soon(() => tab.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
  const session = await tab.context().newCDPSession(tab);
  expect(await session.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });

  await browser.restart();
  site.stop();
  const offline = await open();
  await choose(offline, "Car/service é");
  expect(await textOf(offline)).toBe("On Friday");
  await write(offline, "Train", "No signal");
  await offline.reload();
  await soon(() => titles(offline)).toEqual(["Train", "Car/service é"]);
});

test("it says what to do when storage is not promised, full or denied, and opens without OPFS", async () => {
  const tab = await (await start()).open();
  await write(tab, "Long", "Short");
  await tab.getByText("This browser may clear your notes").waitFor();

  const limit = await quotaOf(tab);
  await limit(1);
  const long = "x".repeat(2e6);
  await field(tab, "Text").evaluate((area, text) => {
    Reflect.set(HTMLTextAreaElement.prototype, "value", text, area); // as typing does, unseen by React
    area.style.display = "none"; // Laying it out would take most of this test's time.
    area.dispatchEvent(new Event("input", { bubbles: true }));
  }, long);
  await tab.getByText("storage for this site is full").waitFor();
  await limit();
  await saved(tab);

  await tab.addInitScript(() => {
    StorageManager.prototype.getDirectory = () => Promise.reject(new DOMException("No", "SecurityError"));
  });
  await tab.reload();
  await tab.getByText("Leave private browsing").waitFor();

  await tab.addInitScript(() => delete StorageManager.prototype.getDirectory);
  await tab.reload();
  await button(tab, "New note").waitFor();
  await tab.evaluate(() => navigator.locks.request("old-notes", () => {}));
  await field(tab, "Search or ask").fill("Long");
  expect(await tab.getByRole("alert").count()).toBe(0);
});

test("axe finds nothing, on a light desktop or a dark phone", async () => {
  const tab = await (await start()).open();
  await useServer(tab, await modelServer(() => "The ferry."));
  await expectAccessible(tab);
  await write(
    tab,
    "Trip",
    "# Plan\n\n- [x] Ferry\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n> [Map](https://example.com)\n\n```\ncode\n```",
  );
  await ask(tab, "What is the plan?");
  await soon(() => sources(tab)).toEqual(["Trip"]);
  await expectAccessible(tab);
  await button(tab, "Preview").click();
  await expectAccessible(tab);
  await button(tab, "Move to the trash").click();
  await expectAccessible(tab);
  await button(tab, "Settings").click();
  await expectAccessible(tab);
});

/** Runs the example's own hub.js. */
async function startHub(origins) {
  const [cwd, PORT] = [workspace(), `${await freePort()}`];
  const env = { ...process.env, PORT, APP_ORIGIN: origins.join() };
  const child = spawn(process.execPath, [join(app.root, "hub.js")], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const stop = () => Promise.all([child.kill(), exited]);
  onTestFinished(stop);
  const [, url, token] = /address: (\S+)\nToken: (\S+)/.exec(await once(child.stdout, "data"));
  const folder = join(cwd, "hub-data");
  const stored = () =>
    readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), "latin1"))
      .join();
  return { url, token, stop, stored };
}

test("two devices sync through a hub that holds none of their text, and keep a conflict twice", async () => {
  const devices = [await start(), await start()];
  const hub = await startHub(devices.map(({ site }) => site.url));
  const [laptop, phone] = await Promise.all(devices.map(({ open }) => open()));
  const passphrase = "plum ladder quiet ferry";
  async function connect(tab, changes) {
    const fields = { "Hub address": hub.url, Token: hub.token, Passphrase: passphrase, ...changes };
    for (const [name, value] of Object.entries(fields)) await field(tab, name).fill(value);
    await button(tab, "Turn on sync").click();
  }
  const turnOn = (tab) =>
    inSettings(tab, () => connect(tab).then(() => tab.getByText("Last synced").waitFor()));

  await write(laptop, "Rhubarb", "Marmalade on Monday");
  await turnOn(laptop);
  await inSettings(phone, async () => {
    await connect(phone, { Token: "wrong" });
    await phone.getByText("The hub refused the token").waitFor();
    await connect(phone, { Passphrase: "another passphrase" });
    await phone.getByText("not the passphrase").waitFor();
  });
  await turnOn(phone);
  await choose(phone, "Rhubarb");
  expect(await textOf(phone)).toBe("Marmalade on Monday");

  await inSettings(phone, () => button(phone, "Turn off sync").click());
  expect(await phone.evaluate(() => Object.values(localStorage).join())).not.toContain(passphrase);
  const texts = ["Marmalade from the laptop", "Marmalade from the phone"];
  await field(laptop, "Text").fill(texts[0]);
  await field(phone, "Text").fill(texts[1]);
  await Promise.all([saved(laptop), saved(phone)]);
  await turnOn(phone);
  for (const tab of [laptop, phone]) {
    await soon(async () => {
      for (const each of [laptop, phone]) await each.evaluate(() => dispatchEvent(new Event("online")));
      return (await tab.locator(".list span").allTextContents()).sort();
    }).toEqual(texts);
    await tab.getByText("changed in two places").waitFor();
  }
  expect([await textOf(laptop), await textOf(phone)]).toEqual(texts);

  // Each keeps its own version while they are apart, which must not put both in the trash.
  await inSettings(phone, () => button(phone, "Turn off sync").click());
  for (const tab of [laptop, phone]) await button(tab, "Keep only this").click();
  await Promise.all([saved(laptop), saved(phone)]);
  await turnOn(phone);
  for (const tab of [laptop, phone])
    await soon(async () => {
      for (const each of [laptop, phone]) await each.evaluate(() => dispatchEvent(new Event("online")));
      return (await tab.locator(".list span").allTextContents()).sort();
    }).toEqual(texts);

  // Files are stored in base64, where a word has three spellings.
  const spellings = ["Rhubarb", "Marmalade", passphrase].flatMap((word) => [
    word,
    ...[0, 1, 2].map((skip) => btoa(word.slice(skip)).slice(0, 6)),
  ]);
  await hub.stop();
  const stored = hub.stored();
  expect(stored).toContain("SQLite format");
  expect(spellings.filter((spelling) => stored.includes(spelling))).toEqual([]);
  await button(laptop, "Settings").click();
  await button(laptop, "Sync now").click();
  await laptop.getByText("Check that the hub runs").waitFor();
});
