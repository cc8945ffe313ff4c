import { generateKeyPairSync, verify } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { frames } from "../../src/adapters/providers/cloud/cloud.fixture.js";
import { deno } from "../deno/deno.fixture.js";
import { startWorker } from "../workers/workerd.fixture.js";
import { bundle } from "./host.fixture.js";
import { scriptProject } from "./script.fixture.js";

const ENTRY = new URL("libraries.fixture.ts", import.meta.url);
const project = await scriptProject(ENTRY);
const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const INPUT = {
  frames: Array.from(
    frames(
      { contentBlockDelta: { contentBlockIndex: 0, delta: { text: "Bedrock" } } },
      { messageStop: { stopReason: "end_turn" } },
      { metadata: {} },
    ),
  ),
  serviceAccount: JSON.stringify({
    client_email: "bot@shop.test",
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
  }),
};

const RUNTIMES = {
  async workerd() {
    const worker = await startWorker(ENTRY);
    onTestFinished(worker.stop);
    return worker.json("/", INPUT);
  },
  // Deno loads the libraries itself, so it takes their builds for Node.
  async "Deno with no permission"() {
    const external = ["@smithy/core", "jose", "vscode-jsonrpc", "eventsource-parser"];
    const call = `console.log(JSON.stringify(await useLibraries(${JSON.stringify(INPUT)})));`;
    writeFileSync(join(project.folder, "main.js"), (await bundle(ENTRY, { external })) + call);
    return project.run(deno(""));
  },
};

test.each(Object.keys(RUNTIMES))("frames are read and tokens are signed in %s", async (name) => {
  const { texts, assertion } = await RUNTIMES[name]();
  expect(texts).toEqual(["Bedrock", "Vertex", "Replicate", "LSP"]);
  const [header, claims, signature] = assertion.split(".");
  expect(
    verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url")),
  ).toBe(true);
});
