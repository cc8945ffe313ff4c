// The official suite, https://github.com/modelcontextprotocol/conformance. Exactly the scenarios that
// docs/guides/mcp.md lists may fail.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { seldom } from "../../scripts/seldom/install.mjs";
import { createApp } from "../../src/adapters/http/index.js";
import { mcpHandler } from "../../src/adapters/mcp/index.js";
import { jsonSchema } from "../../src/core/agent/json-schema.js";
import { tool } from "../../src/index.js";
import { DENO } from "../deno/deno.fixture.js";

const SUITE = seldom("@modelcontextprotocol/conformance/dist/index.js");
/** It measures a delay, which a busy machine gets wrong. */
const TIMED = "sse-retry";
const DOCS = readFileSync(new URL("../../docs/guides/mcp.md", import.meta.url), "utf8");

function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "victor-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** The suite needs a newer Node than we do, so Deno runs it. */
async function check(side, scenarios, ...flags) {
  const deno = ["run", "--allow-all", "--no-config", "--no-lock", "--node-modules-dir=manual", SUITE];
  const env = { ...process.env, NO_COLOR: "1", VICTOR_HOME: temporaryFolder() };
  const output = await new Promise((resolve) => {
    execFile(DENO, [...deno, side, "--suite", "all", ...flags], { env }, (_, out, errors) =>
      resolve(out + errors),
    );
  });
  const results = [...output.matchAll(/^([✓✗]) (\S+): \d+ passed/gm)];
  const failed = results.filter(([, mark, name]) => mark === "✗" && name !== TIMED).map(([, , name]) => name);
  const listed = [...DOCS.matchAll(new RegExp(`^\\| ${side} \\|(.*?)\\|`, "gim"))].flatMap(([, names]) =>
    names.match(/[\w/-]+/g),
  );
  expect(results, output).toHaveLength(scenarios);
  expect(failed.sort(), output.slice(-4000)).toEqual(listed.sort());
}

test("our client", async () => {
  const outfile = join(temporaryFolder(), "client.mjs");
  const entry = fileURLToPath(new URL("mcp-conformance.fixture.ts", import.meta.url));
  const js = 'const require = (await import("node:module")).createRequire(import.meta.url);';
  // The suite starts all its clients at once, and a bundle starts fastest.
  buildSync({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm", banner: { js } });
  await check("client", 26, "--command", `${process.execPath} ${outfile}`, "--timeout", "90000");
});

test("our server", async () => {
  const media = (type, mediaType) => ({ type, mediaType, data: "AAAA" });
  const [image, file] = [media("image", "image/png"), media("file", "application/pdf")];
  const results = {
    test_simple_text: () => "Text",
    test_image_content: () => [image],
    test_audio_content: () => [media("file", "audio/wav")],
    test_embedded_resource: () => [file],
    test_multiple_content_types: () => ["Text", image, file],
    test_error_handling: () => Promise.reject(new Error("It failed.")),
  };
  const tools = Object.entries(results).map(([name, execute]) => tool({ name, description: name, execute }));
  const input = jsonSchema({
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    $defs: { address: { type: "object" } },
    properties: { address: { $ref: "#/$defs/address" } },
    additionalProperties: false,
  });
  tools.push(tool({ name: "json_schema_2020_12_tool", description: "A schema", input, execute() {} }));
  const server = serve({
    fetch: createApp({ tools, mcp: mcpHandler }).fetch,
    hostname: "127.0.0.1",
    port: 0,
  });
  onTestFinished(() => void server.close());
  await once(server, "listening");
  await check("server", 32, "--url", `http://127.0.0.1:${server.address().port}/mcp`);
});
