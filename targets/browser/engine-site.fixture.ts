import { afterAll, afterEach, beforeAll } from "vitest";
import { type BrowserOptions, type Engine, startBrowser } from "./engines.fixture.js";

/** The page at `url` in one engine, for the tests of one `describe`. Tabs close after each test. */
export function useEngine(engine: Engine, url: string, options: BrowserOptions = {}) {
  let browser;
  beforeAll(async () => {
    browser = await startBrowser(engine, options);
  });
  afterEach(() => browser.closeTabs());
  afterAll(() => browser?.stop());

  const newTab = (address = url) => browser.open(address);
  async function tabWithStore(name: string, options = {}) {
    const tab = await newTab();
    await tab.evaluate(openGlobalStore, [name, options]);
    return tab;
  }
  return { newTab, tabWithStore, restart: (changes?: BrowserOptions) => browser.restart(changes) };
}

/** In the page: opens a store as the global `store`. */
export async function openGlobalStore(args) {
  globalThis.store = await openStore(...args);
}
