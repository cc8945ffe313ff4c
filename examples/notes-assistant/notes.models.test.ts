import { existsSync } from "node:fs";
import { join } from "node:path";
import { build } from "vite";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveFiles, startChromium } from "../../targets/browser/chromium.fixture.js";
import { embedderFolder, startLlamaCpp } from "../../targets/node/models/servers.fixture.js";
import { installed } from "../installed.fixture.js";

const NOTES = {
  Garden: "The tomatoes need water every second day.",
  "Car/service": "The mechanic comes on Friday to change the tyres.",
  "<img src=x>": "Lentil soup takes forty minutes to cook.",
};

const ready = (tab) => tab.locator("#status", { hasText: /^Ready$/ }).waitFor({ timeout: 120_000 });

async function save(tab, title) {
  await tab.getByLabel("Title").fill(title);
  await tab.getByLabel("Text").fill(NOTES[title]);
  await tab.getByRole("button", { name: "Save" }).click();
  await ready(tab);
}

/** Returns the titles that were found. */
async function submit(tab, question, button = "Search") {
  await tab.getByLabel("Question").fill(question);
  await tab.getByRole("button", { name: button, exact: true }).click();
  await ready(tab);
  return tab.locator("#sources button").allTextContents();
}

test("two tabs share notes, a model cites one, and search works offline after a restart", async () => {
  const [root, model] = [installed("notes-assistant"), await embedderFolder()];
  const [server, browser] = await Promise.all([startLlamaCpp(), startChromium()]);
  onTestFinished(() => Promise.all([server.stop(), browser.stop()]));
  vi.stubEnv("NODE_ENV", "production")
    .stubEnv("VITE_EMBEDDER", "/model")
    .stubEnv("VITE_LLAMACPP", server.baseURL);
  await build({ root, logLevel: "error" });
  const site = await serveFiles((path) => {
    const file = path.startsWith("/model/")
      ? join(model, path.slice("/model".length))
      : join(root, "dist", path === "/" ? "index.html" : path);
    return existsSync(file) ? { file } : undefined;
  });
  onTestFinished(site.stop);

  const first = await browser.open(site.url);
  await ready(first);
  const second = await browser.open(site.url);
  await ready(second);
  expect(site.requests.filter((line) => line.endsWith(".onnx"))).toHaveLength(1);
  await Promise.all([save(first, "Garden"), save(second, "Car/service")]);
  expect((await submit(second, "irrigating vegetables"))[0]).toBe("Garden");
  expect((await submit(first, "vehicle repair"))[0]).toBe("Car/service");

  expect((await submit(first, "On which day does the mechanic come?", "Ask"))[0]).toBe("Car/service");
  expect(await first.locator("#answer").textContent()).toMatch(/Friday.* \[1\]$/s);
  await first.close();
  await save(second, "<img src=x>");

  await browser.restart();
  site.stop();
  const offline = await browser.open(site.url);
  await ready(offline);
  expect((await submit(offline, "a recipe for dinner"))[0]).toBe("<img src=x>");
  expect(await offline.locator("#notes li").count()).toBe(3);
  expect(await offline.locator("img").count()).toBe(0);
});
