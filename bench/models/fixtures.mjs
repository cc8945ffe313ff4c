// The tests' own helpers, which are TypeScript and not part of the build.
import { tsImport } from "tsx/esm/api";

const helper = (path) => tsImport(`../../${path}.fixture.ts`, import.meta.url);

export const { seeded } = await helper("src/core/random");
export const { embedderFolder, modelFile, startLlamaCpp, startOllama } = await helper(
  "targets/node/models/servers",
);
export const { transformersPipeline } = await helper("targets/suite/transformers");
export const { DENO } = await helper("targets/deno/deno");
/** Only for the topic that needs them, since they load Playwright. */
export const browserHelpers = () => helper("targets/browser/chromium");
