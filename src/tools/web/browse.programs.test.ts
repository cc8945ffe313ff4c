import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";
import { redirect, site } from "./site.fixture.js";

test("Chromium runs a page's scripts and takes steps, and reaches nothing that was not allowed", async () => {
  const closed = await site();
  const { url, host, asked } = await site({
    "/": `<form action="/found"><label>Port <input name="q"></label><button>Look up</button></form>
      <img src="${closed.url}/image"><iframe src="/away"></iframe>
      <script>fetch("${closed.url}/fetch"); new WebSocket("ws://${closed.host}");</script>`,
    "/found":
      '<h1></h1><script>document.querySelector("h1").textContent = "Tide at " + location.search.slice(3)</script>',
    "/away": redirect(closed.url),
  });
  const { call } = toolsOn({}, { allowPrivate: [host] });
  const steps = [
    { action: "fill", target: "Port", text: "Oslo" },
    { action: "click", target: "Look up" },
    { action: "wait_for", target: "Tide at" },
  ];
  expect(await call("browse", { url, steps })).toBe(`${url}/found?q=Oslo\n# Tide at Oslo`);
  expect(await call("browse", { url: `${url}/away` })).toMatch(/^error: .* is on a private network/);
  expect(asked).toContain("/away");
  expect(closed.connections()).toBe(0);
});
