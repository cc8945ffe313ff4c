import { report } from "../suite/host.fixture.js";
import { serveSite, startChromium } from "./chromium.fixture.js";

const [site, browser] = await Promise.all([serveSite("suite.fixture.ts"), startChromium()]);
try {
  const page = await browser.open(site.url);
  report("Chromium on OPFS", await page.evaluate(() => runSuite()));
} finally {
  site.stop();
  await browser.stop();
}
