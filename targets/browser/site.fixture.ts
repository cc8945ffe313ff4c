import { afterAll, afterEach } from "vitest";
import { serveSite, startChromium } from "./chromium.fixture.js";
import { openGlobalStore } from "./engine-site.fixture.js";

/** The test page in Chromium, for one test file. Call it at the top. Tabs close after each test. */
export async function useSite(moreFiles = {}) {
  const [site, browser] = await Promise.all([serveSite("page.fixture.ts", moreFiles), startChromium()]);
  afterEach(browser.closeTabs);
  afterAll(async () => {
    site.stop();
    await browser.stop();
  });

  const newTab = () => browser.open(site.url);
  /** A new tab that has opened a store, as the global `store`. */
  async function tabWithStore(name: string, options = {}) {
    const tab = await newTab();
    await tab.evaluate(openGlobalStore, [name, options]);
    return tab;
  }
  return { site, browser, newTab, tabWithStore };
}
