import { report } from "../suite/host.fixture.js";
import { THOROUGH } from "../suite/thorough.fixture.js";
import { serveSite, startChromium } from "./chromium.fixture.js";

const [site, browser] = await Promise.all([serveSite("suite.fixture.ts"), startChromium()]);
try {
  const page = await browser.open(site.url);
  report("Chromium on OPFS", await page.evaluate((isThorough) => runSuite(isThorough), THOROUGH));
} finally {
  site.stop();
  await browser.stop();
}
