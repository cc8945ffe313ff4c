import { readFile } from "node:fs/promises";
import type { Hono } from "hono";
import { createApp } from "../../../../src/adapters/http/index.js";
import { inspector } from "../../../../src/adapters/inspector/index.js";
import { mcpHandler } from "../../../../src/adapters/mcp/serve.js";
import { nameOf } from "../../../../src/core/agent/attempt.js";
import { variable } from "../../variables.js";
import { Agents } from "../agents.js";
import { withThreads } from "../data.js";
import type { Flags } from "../flags.js";
import { log, logAsJson, withRequestLog } from "../json-log.js";
import { Listener } from "../listen.js";
import { loadServed, offerOf } from "../offer.js";
import { isTerminated, stopSignal } from "../signals.js";
import { note, print } from "../terminal.js";

const USUAL_PORT = 8765;
const PAGE_FILES = {
  "/": ["index.html", "text/html"],
  "/chat.js": ["chat.js", "text/javascript"],
  "/chat.css": ["chat.css", "text/css"],
};
/** Whatever a model writes, the page loads nothing from elsewhere, and no other page may frame it. */
const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

export async function serveHttp(files: string[], flags: Flags, withPage: boolean): Promise<void> {
  if (flags.json) logAsJson();
  const { token: given = variable("VICTOR_TOKEN") } = flags;
  const listener = new Listener(flags, USUAL_PORT, given);
  const { token } = listener.access;
  const served = loadServed(withPage ? "ui" : "serve", files);

  await withThreads(flags, "create", async (store) => {
    const agents = await Agents.open(store, flags);
    const agent = await agents.agentFor();
    const stopping = new AbortController();
    const app = createApp({
      ...(await offerOf(agent, served, flags)),
      ...listener.access,
      inspect: inspector(),
      settings: agents,
      mcp: mcpHandler,
      sync: flags.sync,
      signal: stopping.signal,
    });
    if (withPage) addPage(app);

    function announce(address: string): void {
      note(`Using ${nameOf(agent.options.model)}.${flags.json ? "" : " Ctrl-C stops the server."}`, "dim");
      // A token that was given is known, and stays out of whatever logs this output.
      if (flags.json) log("info", "listening", { address, token: given ? undefined : token });
      else
        print(
          given ? address : withPage ? `${address}/#token=${token}` : `${address}\nVICTOR_TOKEN=${token}`,
        );
    }
    await listener.serve(flags.json ? withRequestLog(app) : app, stopSignal(), announce, async () => {
      if (isTerminated()) await app.handOver();
      stopping.abort();
    });
    await agents.close();
  });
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
