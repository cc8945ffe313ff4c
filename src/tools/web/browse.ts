import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { maybeText, whole } from "../kit.js";
import { settingsOf } from "../options.js";
import { checkedAddresses, type WebOptions, webUrl } from "./guard.js";
import { markdownOf, paged } from "./page.js";

/** One thing that the `browse` tool does on a page, such as a click. */
export interface BrowserStep {
  action: "click" | "fill" | "submit" | "wait_for";
  /** The text, label or placeholder that a person would see. */
  target: string;
  /** For `fill`: what to type. */
  text?: string;
}

/** What the `browse` tool asks a `Browser` to do: open a page, and take these steps on it. */
export interface Visit {
  url: string;
  steps: readonly BrowserStep[];
  /**
   * The browser must call this before each connection, for the page or for anything in it. It returns the IP
   * addresses to connect to, or throws if the host may not be reached.
   */
  addressesOf(url: URL): Promise<readonly string[]>;
  timeoutMs: number;
  signal: AbortSignal;
}

/**
 * Drives a web browser for the `browse` tool. `localWorkspace()` supplies one if Chromium or Chrome and
 * `playwright-core` are installed.
 */
export interface Browser {
  /** Opens a page with no cookies or history, takes the steps, and gives the page as it then stands. */
  visit(visit: Visit): Promise<{ url: string; html: string }>;
}

const STEP = v.object({
  action: v.picklist(["click", "fill", "submit", "wait_for"]),
  target: v.string(),
  text: maybeText(),
});

/** Nothing is kept between calls, so a call means the same after a pause or a crash. */
export function browseTool(browser: Browser, options: WebOptions): Tool {
  const { maxOutputChars, timeoutMs } = settingsOf(options);
  return tool({
    name: "browse",
    description:
      "Open a page in a fresh browser, take steps on targets named by their visible text, and read it.",
    input: v.object({ url: v.string(), steps: v.optional(v.array(STEP)), offset: v.optional(whole()) }),
    effects: ["read", "write", "network"],
    preview: ({ url, steps = [] }) =>
      [url, ...steps.map(({ action, target, text = "" }) => `${action} "${target}" ${text}`.trim())].join(
        "\n",
      ),
    async execute({ url, steps = [], offset = 0 }, ctx) {
      const addressesOf = (wanted: URL) => checkedAddresses(wanted, options);
      const first = webUrl(url);
      await addressesOf(first);
      const page = await browser.visit({
        url: first.href,
        steps,
        addressesOf,
        timeoutMs,
        signal: ctx.signal,
      });
      return `${page.url}\n${paged(await markdownOf(page.html, page.url), offset, maxOutputChars, ctx)}`;
    },
  });
}
