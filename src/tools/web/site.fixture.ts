import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A server on loopback. A page is HTML, or a function of the response. */
export async function site(pages = {}) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    const page = pages[request.url.split("?")[0]];
    if (typeof page === "function") page(response, request);
    else response.writeHead(page ? 200 : 404, { "content-type": "text/html" }).end(page ?? "<p>Not here</p>");
  });
  let connections = 0;
  server.on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return {
    asked,
    port,
    host: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}`,
    connections: () => connections,
  };
}

export const redirect = (location: string) => (response) => response.writeHead(302, { location }).end();
