import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import type { Visit } from "../../../src/tools/index.js";
import { pinnedTo } from "../network.js";

export const REFUSED_HEADER = "x-victor-refused";
const MAX_MEGABYTES = 100;

/** A proxy on loopback, through which a browser reaches only what `addressesOf` allows: redirects, frames and sockets too. */
export async function guardProxy(addressesOf: Visit["addressesOf"], stop: (reason: Error) => void) {
  const sockets = new Set<Duplex>();
  let received = 0;
  const count = ({ length }: Uint8Array) => {
    received += length;
    if (received > MAX_MEGABYTES * 1e6)
      stop(new VictorError("fetch_failed", `The page loads over ${MAX_MEGABYTES} MB.`));
  };

  const server = createServer(async (asked, answer) => {
    const refuse = (error: unknown) => {
      if (!answer.headersSent)
        answer.writeHead(502, { [REFUSED_HEADER]: encodeURIComponent(messageOf(error)) });
      answer.end();
    };
    try {
      const url = new URL(asked.url ?? "");
      const options = {
        method: asked.method,
        headers: asked.headers,
        lookup: pinnedTo(await addressesOf(url)),
        agent: false,
      };
      const onward = request(url, options, (reply) => {
        answer.writeHead(reply.statusCode as number, reply.rawHeaders);
        pipeline(reply.on("data", count), answer, () => {});
      });
      answer.on("close", () => onward.destroy());
      asked.pipe(onward.on("error", refuse));
    } catch (error) {
      refuse(error);
    }
  });
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  server.on("connect", async (asked, socket: Duplex) => {
    try {
      const url = new URL(`https://${asked.url}`);
      const lookup = pinnedTo(await addressesOf(url));
      const onward = connect({
        host: url.hostname.replace(/^\[|\]$/g, ""),
        port: Number(url.port || 443),
        lookup,
      });
      socket.on("close", () => onward.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
      pipeline(socket, onward.on("data", count), socket, () => {});
    } catch {
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    }
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
