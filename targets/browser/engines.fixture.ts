// One way to drive the three browser engines. None of them can reach anything but 127.0.0.1.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import puppeteer from "puppeteer-core";
import { listen } from "../suite/listen.fixture.js";
import { findProgram, launchChromium } from "./chromium.fixture.js";
import { launchWebKit } from "./webkit.fixture.js";

export const ENGINES = ["chromium", "firefox", "webkit"] as const;
export type Engine = (typeof ENGINES)[number];

export interface BrowserOptions {
  /** Firefox and WebKit: opens private windows. */
  isPrivate?: boolean;
  /** Firefox and WebKit: lets a site store only about 30 MB. Chromium has `quotaOf`. */
  hasSmallQuota?: boolean;
  /** WebKit: leaves out the storage features that Safari has, as WebKitGTK does by default. */
  isStock?: boolean;
}

export interface Tab {
  /** Runs a function in the page. Its argument and its result must be JSON. */
  evaluate(work: (argument) => unknown, argument?: unknown): Promise<unknown>;
  reload(): Promise<unknown>;
  close(): Promise<void>;
  isClosed(): boolean;
}

/** Puppeteer drives a stock Firefox over WebDriver BiDi. Playwright needs a build of its own. */
function launchFirefox(profile: string, { proxy, isPrivate = false, hasSmallQuota }) {
  return puppeteer.launch({
    browser: "firefox",
    executablePath: findProgram("firefox-esr", "FIREFOX"),
    userDataDir: profile,
    defaultViewport: null,
    timeout: 120_000,
    protocolTimeout: 1_800_000,
    extraPrefsFirefox: {
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": Number(new URL(proxy).port),
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": Number(new URL(proxy).port),
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
      "network.dns.disabled": true,
      "browser.privatebrowsing.autostart": isPrivate,
      ...(hasSmallQuota && { "dom.quotaManager.temporaryStorage.fixedLimit": 30_000 }),
    },
  });
}

const LAUNCHERS = {
  chromium: (profile) => launchChromium(profile),
  firefox: launchFirefox,
  webkit: launchWebKit,
};

/** A browser with a profile of its own on disk, which outlives `restart`. */
export async function startBrowser(engine: Engine, options: BrowserOptions = {}) {
  const profile = mkdtempSync(join(tmpdir(), `victor-${engine}-`));
  const proxy = await listen((_, response) => response.writeHead(403).end());
  const launch = () => LAUNCHERS[engine](profile, { ...options, proxy: proxy.url });
  let context = await launch();
  const tabs: Tab[] = [];
  return {
    async open(url: string): Promise<Tab> {
      const tab = await context.newPage();
      tabs.push(tab);
      await tab.goto(url);
      return tab;
    },
    async closeTabs() {
      for (const tab of tabs.splice(0)) if (!tab.isClosed()) await tab.close();
    },
    /** Ends the browser and starts it again, with any options that are given here changed. */
    async restart(changes: BrowserOptions = {}) {
      await context.close();
      tabs.length = 0;
      options = { ...options, ...changes };
      context = await launch();
    },
    async stop() {
      await context.close();
      proxy.stop();
      rmSync(profile, { recursive: true, maxRetries: 5 });
    },
  };
}
