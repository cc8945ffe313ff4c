import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { longThread } from "../models/real-model.fixture.js";
import { modelFile, TEST_MODEL } from "../models/servers.fixture.js";
import { workspace } from "../scratch.fixture.js";
import { embedded } from "./embedded.js";
import { prepareEmbedded } from "./prepare.js";

test("a thread's cache outlives the process and another thread, a damaged one costs a prefill, and few are kept", async () => {
  const file = await modelFile();
  await prepareEmbedded(TEST_MODEL);
  const folder = workspace();
  vi.stubEnv("VICTOR_CACHE", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  const send = longThread();
  const model = (checkpoints) => embedded(file, { contextWindow: 512, checkpoints });

  const first = await send(model(2));
  await send(model(2), "other");
  expect((await send(model(2))).cachedTokens).toBeGreaterThanOrEqual(first.inputTokens);

  for (const name of readdirSync(folder))
    truncateSync(join(folder, name), statSync(join(folder, name)).size >> 1);
  expect(await send(model(1))).toMatchObject({ cachedTokens: 0, outputTokens: 2 });
  expect(readdirSync(folder)).toHaveLength(1);
});
