import { afterAll, expect, test } from "vitest";
import { serveFiles, startChromium } from "../browser/chromium.fixture.js";
import { HARD_TEXTS, wordsIn } from "../markdown/texts.fixture.js";
import { bundle } from "../suite/host.fixture.js";

const script = await bundle(new URL("markdown.ts", import.meta.url), { format: "iife", globalName: "chat" });
const site = await serveFiles(
  (path) => ({ "/": '<body><script src="/a.js"></script>', "/a.js": script })[path],
);
const browser = await startChromium();
const page = await browser.open(site.url);
afterAll(async () => {
  await browser.stop();
  await site.stop();
});

/** Sends a text in 30 frames, and counts the characters that were put into the page. */
const draw = (text) =>
  page.evaluate(async (text) => {
    const element = document.createElement("div");
    document.body.replaceChildren(element);
    let added = 0;
    new MutationObserver((changes) => {
      for (const { addedNodes } of changes) for (const node of addedNodes) added += node.textContent.length;
    }).observe(element, { childList: true, subtree: true });
    const markdown = new chat.PageMarkdown(element);
    const length = Math.ceil(text.length / 30);
    for (let at = 0; at < text.length; at += length) {
      markdown.write(text.slice(at, at + length));
      await new Promise(requestAnimationFrame);
    }
    const live = element.textContent;
    markdown.end();
    await new Promise(requestAnimationFrame);
    return { live, shown: element.textContent, link: element.querySelector("a")?.href, added };
  }, text);

test.each(Object.keys(HARD_TEXTS))(
  "%s of any size is shown whole, and is not drawn over and over",
  async (name) => {
    const text = HARD_TEXTS[name](6000);
    const { live, shown, added } = await draw(text);
    expect(wordsIn(live)).toBe(wordsIn(text));
    expect(wordsIn(shown)).toBe(wordsIn(text));
    expect(added / text.length).toBeLessThan(15);
  },
);

test("a link finds an address that is given after it", async () => {
  const { link, shown } = await draw("See [the tides][1].\n\nThey turn.\n\n[1]: https://tides.test/\n");
  expect(link).toBe("https://tides.test/");
  expect(shown).toMatch(/^See the tides.They turn./);
});

test("a table's alignment and breaks, a task list and a path", async () => {
  const { shown } = await draw("| a |\n|--:|\n| 1<br>2 |\n\n- [x] See [it](src/a.js)\n");
  expect([shown, await page.locator("td.right br").count()]).toEqual(["a12☑ See it (src/a.js)", 1]);
});

test("entities, line breaks, the direction of each block and the colours of code", async () => {
  const { shown } = await draw(
    "A &amp; B &lt;i&gt; &#233; AT&T `&amp;`\nnext\n\nשלום עולם\n\n```js\nconst a = '<b>';\n```\n",
  );
  expect(shown).toBe("A & B <i> é AT&T &amp;\nnextשלום עולםconst a = '<b>';");
  expect(
    await page.locator("p").evaluateAll((all) => all.map((one) => getComputedStyle(one).direction)),
  ).toEqual(["ltr", "rtl"]);
  expect(await page.locator("pre span").allTextContents()).toEqual(["const", "'<b>'"]);
});
