import { expect, onTestFinished, test } from "vitest";
import { startChromium } from "../../targets/browser/chromium.fixture.js";
import { embedderFolder, startLlamaCpp } from "../../targets/node/models/servers.fixture.js";
import { ask, buildApp, button, field, soon, sources, titles, useServer, write } from "./app.fixture.ts";

test("search finds by meaning, offline too, and a model's answer names the note that it rests on", async () => {
  const [app, server, browser] = await Promise.all([buildApp(), startLlamaCpp(), startChromium()]);
  const site = await app.serve({ model: await embedderFolder() });
  onTestFinished(() => Promise.all([server.stop(), browser.stop(), site.stop(), app.remove()]));

  const first = await browser.open(site.url);
  await useServer(first, server.baseURL);
  await write(first, "Garden", "The tomatoes need water every second day.");
  const second = await browser.open(site.url);
  await write(second, "Car/service", "The mechanic comes on Friday to change the tyres.");
  await write(second, "Lentil soup", "It takes forty minutes to cook.");
  await first.locator("#search-status:empty").waitFor({ state: "attached", timeout: 120_000 });
  await field(first, "Search or ask").fill("vehicle repair");
  await soon(() => titles(first)).toEqual(["Car/service"]);
  expect(site.requests.filter((line) => line.endsWith(".onnx"))).toHaveLength(1);

  for (const [question, fact, source] of [
    ["On which day does the mechanic come?", /Friday/, "Car/service"],
    ["What takes forty minutes to cook?", /lentil soup/i, "Lentil soup"], // Only the title says so.
  ]) {
    await ask(first, question);
    await button(first, "Close the answer").waitFor({ timeout: 120_000 });
    expect(await first.locator(".answer .markdown").textContent()).toMatch(fact);
    expect(await sources(first)).toEqual([source]);
  }
  await ask(first, "What is the capital of France?");
  await first.getByText("No note is about this.").waitFor();

  await soon(() => first.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
  await browser.restart();
  site.stop();
  const offline = await browser.open(site.url);
  await field(offline, "Search or ask").fill("irrigating vegetables");
  await soon(async () => (await titles(offline))[0]).toBe("Garden");
});
