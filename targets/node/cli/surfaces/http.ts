import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Hono } from "hono";
import { createApp } from "../../../../src/adapters/http/index.js";
import { mcpHandler } from "../../../../src/adapters/mcp/serve.js";
import { isLoopback } from "../../../../src/adapters/providers/http/endpoint.js";
import { nameOf } from "../../../../src/core/agent/attempt.js";
import { onAbort, sleep } from "../../../../src/core/async.js";
import { getOwn } from "../../../../src/core/json.js";
import { variable } from "../../variables.js";
import { Agents } from "../agents.js";
import { withThreads } from "../data.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { loadServed, offerOf } from "../offer.js";
import { stopSignal } from "../signals.js";
import { note, print } from "../terminal.js";

const DEFAULT_PORT = "8765";
/** A server can listen on these, and a client cannot open them. */
const WILDCARDS = { "0.0.0.0": "http://127.0.0.1", "::": "http://[::1]" };
const PAGE_FILES = {
  "/": ["index.html", "text/html"],
  "/chat.js": ["chat.js", "text/javascript"],
  "/chat.css": ["chat.css", "text/css"],
};
/** Whatever a model writes, the page loads nothing from elsewhere, and no other page may frame it. */
const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

export async function serveHttp(files: string[], flags: Flags, withPage: boolean): Promise<void> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, token: given = variable("VICTOR_TOKEN") } = flags;
  // Every account of this machine can reach its loopback.
  const token = given ?? randomBytes(24).toString("hex");
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw usageError(`--port must be 0 to 65535, not "${port}".`);
  const origin = `http://${isIPv6(host) ? `[${host}]` : host}`;
  if (!URL.canParse(origin)) throw usageError(`--host must be an address or a name, not "${host}".`);
  const isLocal = isLoopback(new URL(origin));
  const served = loadServed(withPage ? "ui" : "serve", files);

  await withThreads(flags, "create", async (store) => {
    const agents = await Agents.open(store, flags);
    const agent = await agents.agentFor();
    const signal = stopSignal();
    const app = createApp({
      ...(await offerOf(agent, served, flags)),
      token,
      allowedHosts: isLocal ? [] : undefined,
      settings: agents,
      mcp: mcpHandler,
      sync: flags.sync,
      signal,
    });
    if (withPage) addPage(app);

    const server = createAdaptorServer({
      fetch: (request) => app.fetch(copyable(request)),
      overrideGlobalObjects: false,
    }) as Server;
    await once(server.listen(Number(port), host), "listening").catch((error) => {
      throw usageError(`Cannot listen on ${host}:${port} (${error.code}). Choose another --port or --host.`);
    });
    note(`Using ${nameOf(agent.options.model)}. Ctrl-C stops the server.`, "dim");
    if (!isLocal) note(`Other machines can reach ${host}, by plain HTTP. Put TLS in front of it.`, "yellow");
    const bound = server.address() as AddressInfo;
    const address = `${getOwn(WILDCARDS, bound.address) ?? origin}:${bound.port}`;
    // A token that was given is known, and stays out of whatever logs this output.
    print(given ? address : withPage ? `${address}/#token=${token}` : `${address}\nVICTOR_TOKEN=${token}`);

    await new Promise<void>((stop) => onAbort(signal, stop));
    server.close();
    await sleep(200); // for the aborted runs to store their end
    await agents.close();
  });
}

/** The limit on bodies copies a request of unknown length, and the adaptor's stand-in for one cannot be copied. */
function copyable(request: Request): Request {
  if (request.headers.has("content-length") || !request.body) return request;
  const { url, method, headers, body, signal } = request;
  return new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit);
}

function addPage(app: Hono): void {
  for (const [path, [file, type]] of Object.entries(PAGE_FILES)) {
    const headers = {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": PAGE_POLICY,
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
    };
    app.get(
      path,
      async () =>
        new Response(await readFile(new URL(`../../../web/${file}`, import.meta.url), "utf8"), { headers }),
    );
  }
}
