import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { openaiCompatible } from "../index.js";
import { DONE, event, generate } from "../wire.fixture.js";

test("a silence that Node's fetch would not bear is waited out", async () => {
  const server = createServer((_, response) =>
    setTimeout(() => response.end(event({ content: "Hi" }) + DONE), 1800),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseURL = `http://127.0.0.1:${server.address().port}`;

  // Node's own dispatcher, with its five minutes cut to the shortest time that it keeps.
  await fetch("data:,");
  const key = Symbol.for("undici.globalDispatcher.1");
  const own = globalThis[key];
  globalThis[key] = new own.constructor({ headersTimeout: 1 });
  onTestFinished(() => {
    globalThis[key] = own;
    server.close().closeAllConnections();
  });

  const [plain, ours] = await Promise.allSettled([
    fetch(baseURL),
    generate(openaiCompatible("m", { baseURL })),
  ]);
  expect(plain.reason.cause.code).toBe("UND_ERR_HEADERS_TIMEOUT");
  expect(ours.value.parts).toEqual([{ type: "text", text: "Hi" }]);
});
