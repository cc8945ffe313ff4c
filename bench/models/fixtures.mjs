// The tests' own helpers, which are TypeScript and not part of the build.
import { tsImport } from "tsx/esm/api";

export const { seeded } = await tsImport("../../src/core/random.fixture.ts", import.meta.url);
export const { modelFile, startLlamaCpp, startOllama } = await tsImport(
  "../../targets/node/models/servers.fixture.ts",
  import.meta.url,
);
