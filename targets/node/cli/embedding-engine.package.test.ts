import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { installed } from "../../browser/chromium.fixture.js";
import { emptyHome } from "../models/hub.fixture.js";
import { installEmbeddingEngine } from "./embedding-engine.js";

test("the command installs the native engine, with the binaries of this platform alone", async () => {
  await emptyHome();
  const binaries = join(await installEmbeddingEngine(), "node_modules/onnxruntime-node/bin/napi-v6");
  expect(readdirSync(binaries, { recursive: true }).filter((name) => name.endsWith(".node"))).toEqual([
    join(process.platform, process.arch, "onnxruntime_binding.node"),
  ]);
});

test.each([
  ["offline", { VICTOR_OFFLINE: "1" }],
  ["npm cannot run", { PATH: "" }],
  ["asked to", { VICTOR_EMBEDDING_ENGINE: "wasm" }],
])("a home with the WebAssembly engine keeps to it when %s", async (_, variables) => {
  const folder = join(await emptyHome(), "engine/onnxruntime-web-1.31.1");
  mkdirSync(folder, { recursive: true });
  symlinkSync(installed(""), join(folder, "node_modules"), "junction");
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  expect(await installEmbeddingEngine()).toBe(folder);
});
