import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { listModels, llamacpp } from "../../../src/adapters/providers/index.js";
import { testRealModel, WINDOW } from "./real-model.fixture.js";
import { startLlamaCpp } from "./servers.fixture.js";

describe.each([
  { calls: "prompted", native: false },
  { calls: "native", native: true },
])("llama.cpp with $calls calls", ({ native }) => {
  let server;
  beforeAll(async () => {
    server = await startLlamaCpp({ native, contextWindow: WINDOW });
  });
  afterAll(() => server?.stop());

  testRealModel(() => llamacpp("any", { baseURL: server.baseURL, toolMode: native ? "native" : "auto" }));

  test("tells its window, and whether the template has tools", async () => {
    const models = await listModels("llamacpp", { baseURL: server.baseURL });
    expect(models).toMatchObject([{ contextWindow: WINDOW, supportsTools: native }]);
  });
});
