// What the commands that serve HTTP have in common.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { isLoopback } from "../../../src/adapters/providers/http/endpoint.js";
import { onAbort, sleep } from "../../../src/core/async.js";
import { getOwn } from "../../../src/core/json.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { note } from "./terminal.js";

/** A server can listen on these, and a client cannot open them. */
const WILDCARDS = { "0.0.0.0": "http://127.0.0.1", "::": "http://[::1]" };

export class Listener {
  readonly #host: string;
  readonly #port: number;
  readonly #origin: string;
  readonly #isLocal: boolean;
  /** Who may ask. Every account of this machine can reach its loopback, so there is always a token. */
  readonly access: { token: string; allowedHosts: string[] | undefined };

  constructor(
    { host = "127.0.0.1", port: given }: Flags,
    usualPort: number,
    token = randomBytes(24).toString("hex"),
  ) {
    const port = given ?? `${usualPort}`;
    if (!/^\d+$/.test(port) || Number(port) > 65_535)
      throw usageError(`--port must be 0 to 65535, not "${port}".`);
    [this.#host, this.#port, this.#origin] = [
      host,
      Number(port),
      `http://${isIPv6(host) ? `[${host}]` : host}`,
    ];
    if (!URL.canParse(this.#origin)) throw usageError(`--host must be an address or a name, not "${host}".`);
    this.#isLocal = isLoopback(new URL(this.#origin));
    this.access = { token, allowedHosts: this.#isLocal ? [] : undefined };
  }

  /** Serves until `signal` is aborted. It then takes no new connection, and waits for `windUp`. */
  async serve(
    app: { fetch(request: Request): Response | Promise<Response> },
    signal: AbortSignal,
    onListening: (address: string) => void,
    windUp?: () => Promise<void>,
  ): Promise<void> {
    const server = createAdaptorServer({
      fetch: (request) => app.fetch(copyable(request)),
      overrideGlobalObjects: false,
    }) as Server;
    await once(server.listen(this.#port, this.#host), "listening").catch((error) => {
      throw usageError(
        `Cannot listen on ${this.#host}:${this.#port} (${error.code}). Choose another --port or --host.`,
      );
    });
    if (!this.#isLocal)
      note(`Other machines can reach ${this.#host}, by plain HTTP. Put TLS in front of it.`, "yellow");
    const bound = server.address() as AddressInfo;
    onListening(`${getOwn(WILDCARDS, bound.address) ?? this.#origin}:${bound.port}`);

    await new Promise<void>((stop) => onAbort(signal, stop));
    server.close();
    await windUp?.();
    await sleep(200); // for the aborted runs to store their end
  }
}

/** The limit on bodies copies a request of unknown length, and the adaptor's stand-in for one cannot be copied. */
function copyable(request: Request): Request {
  if (request.headers.has("content-length") || !request.body) return request;
  const { url, method, headers, body, signal } = request;
  return new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit);
}
