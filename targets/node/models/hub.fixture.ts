import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

type Handler = (response: ServerResponse, request: IncomingMessage) => void;

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

/** An empty `VICTOR_HOME` for one test. */
export async function emptyHome() {
  const home = await mkdtemp(join(tmpdir(), "victor-home-"));
  vi.stubEnv("VICTOR_HOME", home);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await rm(home, { recursive: true, force: true });
  });
  return home;
}

export async function listen(handler: Handler) {
  const server = createServer((request, response) => handler(response, request)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A hub on the loopback that has `files`, by name. Each download takes the next of `faults` if there is one. */
export async function fakeHub(files: Record<string, Uint8Array>, faults: Handler[] = []) {
  const downloads: IncomingMessage[] = [];
  const endpoint = await listen((response, request) => {
    const bytes = files[request.url?.split("/").at(-1) ?? ""];
    if (request.method === "GET") downloads.push(request);
    const fault = request.method === "GET" && faults.shift();
    if (fault) return fault(response, request);
    if (!bytes) return response.writeHead(403).end();
    const start = Number(/\d+/.exec(request.headers.range ?? "0")?.[0]);
    response.writeHead(start ? 206 : 200, {
      etag: `"${sha256(bytes)}"`,
      "content-length": bytes.length - start,
    });
    response.end(bytes.subarray(start));
  });
  const home = await emptyHome();
  vi.stubEnv("HF_ENDPOINT", `${endpoint}/`);
  vi.stubEnv("HF_TOKEN", "");
  return { home, downloads };
}
