import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { serveSite, startChromium } from "./chromium.fixture.js";

test("useThread on an agent in the page: two tabs, a tool that runs once, and a reload in mid-reply", async () => {
  const [site, browser] = [await serveSite("react.fixture.ts"), await startChromium()];
  onTestFinished(() => Promise.all([browser.stop(), site.stop()]));
  const [one, two] = [await browser.open(site.url), await browser.open(site.url)];
  const shows = (page, text) =>
    expect.poll(() => page.locator("output").textContent(), { timeout: 60_000 }).toBe(text);

  await one.getByRole("button", { name: "Teal" }).click();
  await one.getByRole("button", { name: "Pick" }).click();
  await shows(two, "done: Pick, Got teal");
  expect(await two.evaluate("localStorage.picks")).toBe("1");
  await two.close();

  await one.getByRole("button", { name: "Hang" }).click();
  await shows(one, "running: Pick, Got teal, Hang, Half");
  await one.reload();
  await shows(one, "done: Pick, Got teal, Hang, Got over it");
});

test("the client is under 10 kB gzipped", async () => {
  const { outputFiles } = await build({
    stdin: {
      contents: 'export { connect, reduceThread } from "victor-edge/client";',
      resolveDir: fileURLToPath(new URL(".", import.meta.url)),
    },
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
  });
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThan(10_000);
});
