import { report } from "../suite/host.fixture.js";
import { THOROUGH } from "../suite/thorough.fixture.js";
import { serveSite } from "./chromium.fixture.js";
import { ENGINES, startBrowser } from "./engines.fixture.js";

const site = await serveSite("suite.fixture.ts");
try {
  for (const engine of ENGINES) {
    const browser = await startBrowser(engine);
    try {
      const tab = await browser.open(site.url);
      const run =
        engine === "chromium" || (THOROUGH && engine === "firefox")
          ? (isThorough) => runSuite(isThorough)
          : () => runConformanceSuites();
      report(engine, await tab.evaluate(run, THOROUGH && engine === "chromium"));
    } finally {
      await browser.stop();
    }
  }
} finally {
  site.stop();
}
