import { afterAll } from "vitest";
import { report } from "../suite/host.fixture.js";
import { THOROUGH } from "../suite/thorough.fixture.js";
import { startHrana } from "./hrana.fixture.js";
import { startWorker } from "./workerd.fixture.js";

const hrana = await startHrana("token");
afterAll(hrana.stop);

/** Set these two to test a real libSQL server in place of the stand-in. */
const { LIBSQL_URL = hrana.url, LIBSQL_TOKEN = "token" } = process.env;

const STORES = {
  d1: "D1",
  object: "Durable Object SQLite",
  libsql: LIBSQL_URL === hrana.url ? "a stand-in libSQL server" : "a real libSQL server",
};

const runs = Object.entries(STORES).map(async ([path, title]) => {
  const worker = await startWorker(new URL("suite.fixture.ts", import.meta.url), {
    databases: ["DB"],
    objects: ["Suite"],
    variables: { LIBSQL_URL, LIBSQL_TOKEN, THOROUGH: THOROUGH ? "1" : "" },
  });
  return [title, await worker.json(path).finally(worker.stop)];
});
for (const [title, results] of await Promise.all(runs)) report(`workerd on ${title}`, results);
