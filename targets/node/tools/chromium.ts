import process from "node:process";
import type { Page } from "playwright-core";
import { untilAborted, withAbort } from "../../../src/core/async.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { after } from "../../../src/core/time.js";
import type { Browser, BrowserStep, Visit } from "../../../src/tools/index.js";
import { inheritedVariables } from "../environment.js";
import { guardProxy, REFUSED_HEADER } from "./guard-proxy.js";

const STEP_MS = 10_000;
const SETTLE_MS = 3000;
const MAX_HTML_CHARS = 5_000_000;
/** Without these, loopback and WebRTC would go around the proxy. */
const FLAGS = [
  "--proxy-bypass-list=<-loopback>",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
];

/** Chromium or Chrome at this path, driven by playwright-core. Each visit starts it anew. */
export function chromiumAt(executablePath: string): Browser {
  return {
    visit: (visit) =>
      withAbort([visit.signal], async (stop) => {
        const { chromium } = await import("playwright-core");
        const cancel = after(visit.timeoutMs, () =>
          stop.abort(new VictorError("timeout", `The page was closed after ${visit.timeoutMs / 1000} s.`)),
        );
        const proxy = await guardProxy(visit.addressesOf, (reason) => stop.abort(reason));
        const launching = chromium.launch({
          executablePath,
          args: [`--proxy-server=${proxy.url}`, ...FLAGS],
          env: inheritedVariables(),
          // Chromium refuses its own sandbox to root.
          chromiumSandbox: process.getuid?.() !== 0,
          handleSIGINT: false,
          handleSIGTERM: false,
        });
        try {
          const page = await (await launching).newPage({ acceptDownloads: false });
          return await untilAborted(read(page, visit), stop.signal);
        } catch (cause) {
          if (cause instanceof VictorError || stop.signal.aborted) throw cause;
          throw new VictorError("fetch_failed", messageOf(cause).split("\n")[0] as string, { cause });
        } finally {
          cancel();
          proxy.close();
          await launching.then((browser) => browser.close()).catch(() => {});
        }
      }),
  };
}

async function read(page: Page, { url, steps }: Visit) {
  let refusal: string | undefined;
  page.on("response", (response) => {
    if (response.request().isNavigationRequest() && response.frame() === page.mainFrame())
      refusal = response.headers()[REFUSED_HEADER];
  });
  const settle = async (work: Promise<unknown>) => {
    await work.catch((error) => refusal ?? Promise.reject(error));
    if (refusal) throw new VictorError("fetch_failed", decodeURIComponent(refusal));
    await page.waitForLoadState("networkidle", { timeout: SETTLE_MS }).catch(() => {});
  };
  await settle(page.goto(url, { timeout: 0 }));
  for (const step of steps) await settle(take(page, step));
  return { url: page.url(), html: (await page.content()).slice(0, MAX_HTML_CHARS) };
}

async function take(page: Page, { action, target, text = "" }: BrowserStep): Promise<void> {
  const options = { timeout: STEP_MS };
  const field = page.getByLabel(target).or(page.getByPlaceholder(target)).first();
  const control = page
    .getByRole("button", { name: target })
    .or(page.getByRole("link", { name: target }))
    .or(page.getByLabel(target));
  const words = page.getByText(target).filter({ visible: true });
  try {
    if (action === "fill") await field.fill(text, options);
    else if (action === "submit") await field.press("Enter", options);
    else if (action === "wait_for") await words.first().waitFor(options);
    else await ((await control.count()) ? control : control.or(words)).first().click(options);
  } catch (cause) {
    throw new VictorError(
      "fetch_failed",
      `Could not ${action} "${target}" on ${page.url()}. Read the page for its words.`,
      { cause },
    );
  }
}
