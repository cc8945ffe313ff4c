import { afterAll } from "vitest";
import { report } from "../suite/host.fixture.js";
import { startHrana } from "./hrana.fixture.js";
import { startWorker } from "./workerd.fixture.js";

const STORES = { d1: "D1", object: "Durable Object SQLite", libsql: "a stand-in libSQL server" };

const hrana = await startHrana("token");
afterAll(hrana.stop);

async function runOn(path) {
  const worker = await startWorker(new URL("suite.fixture.ts", import.meta.url), {
    databases: ["DB"],
    objects: ["Suite"],
    variables: { URL: hrana.url, TOKEN: "token" },
  });
  return worker.json(path).finally(worker.stop);
}

for (const [path, title] of Object.entries(STORES)) report(`workerd on ${title}`, await runOn(path));
