import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";

/** Serves on a free port of the loopback, for a program in another process to call. */
export async function listen(handler: RequestListener) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  // Longer than any client keeps a connection, so that none is closed just as it is used again.
  server.keepAliveTimeout = 600_000;
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  };
}

export async function freePort(): Promise<number> {
  const { url, stop } = await listen(() => {});
  stop();
  return Number(new URL(url).port);
}
