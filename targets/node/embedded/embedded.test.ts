import { expect, test } from "vitest";
import { Agent } from "../../../src/index.js";
import { fakeHub } from "../models/hub.fixture.js";
import { embedded } from "./embedded.js";
import { prepareEmbedded } from "./prepare.js";

test("without the engine, the error has the install command and nothing is downloaded", async () => {
  const { downloads } = await fakeHub({});
  const model = embedded("smollm2-135m");
  await expect(new Agent({ model }).run("Hello")).rejects.toMatchObject({
    code: "missing_dependency",
    message: expect.stringContaining("npm install node-llama-cpp@3.21.1"),
  });
  expect(downloads).toEqual([]);
  await model.close();
});

test("a wrong name or setting is refused at once", async () => {
  expect(() => embedded("gpt-4")).toThrow("Name one of qwen3-4b");
  expect(() => embedded(undefined, { threads: 0 })).toThrow("threads must be");
  await expect(prepareEmbedded("gpt-4")).rejects.toMatchObject({ code: "model_not_found" });
});

test("a misspelt option is refused", () => {
  expect(() => embedded("smollm2-360m", { checkpoint: 0 })).toThrow('Did you mean "checkpoints"?');
});
