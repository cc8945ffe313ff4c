import { afterAll, expect, test } from "vitest";
import { startHrana } from "./hrana.fixture.js";
import { startWorker } from "./workerd.fixture.js";

const hrana = await startHrana("right");
const worker = await startWorker(new URL("stores.fixture.ts", import.meta.url), {
  databases: ["DB", "FRESH", "NEWER"],
});
afterAll(worker.stop);
afterAll(hrana.stop);

const onD1 = (options) => worker.json("/steps", { binding: "DB", ...options });

test("requests that come together to a new database all open it", async () => {
  const opened = await Promise.all(
    Array.from({ length: 8 }, () => worker.json("/open", { binding: "FRESH" })),
  );
  expect(opened).toEqual(Array(8).fill([]));
});

test("a request makes six round trips to D1, and two more for each step with a call", async () => {
  await worker.json("/open", { binding: "DB" });
  expect(await onD1({ thread: "none", steps: 0 })).toEqual({ text: "Done", trips: 6 });
  expect(await onD1({ thread: "ten", steps: 10 })).toEqual({ text: "Done", trips: 26 });
});

test("a request that runs out of queries says so, and the next goes on", async () => {
  const options = { thread: "long", steps: 10, limit: 20 };
  expect(await onD1(options)).toMatchObject({ code: "store_limit", retryable: false });
  expect(await onD1(options)).toMatchObject({ text: "Done" });
});

test("a newer database is refused", async () => {
  await worker.sql(
    "NEWER",
    "CREATE TABLE victor_migrations (version)\nINSERT INTO victor_migrations VALUES (99)",
  );
  expect(await worker.json("/open", { binding: "NEWER" })).toMatchObject({ code: "unsupported_format" });
});

test("a wrong token is named as the cause, and not shown", async () => {
  const failure = await worker.json("/open", { libsql: { url: hrana.url, authToken: "hunter2" } });
  expect(failure).toMatchObject({ code: "store_unreadable", message: expect.stringContaining("authToken") });
  expect(failure.message).not.toContain("hunter2");
});

test.each([{ binding: "MISSING" }, { source: "agent.db" }, { source: { url: "libsql://localhost" } }])(
  "%j is refused with what to pass",
  async (body) => {
    expect(await worker.json("/open", body)).toMatchObject({
      code: "invalid_argument",
      message: expect.stringMatching(/D1 binding.*createClient/),
    });
  },
);
