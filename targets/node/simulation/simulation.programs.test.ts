import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "../store.js";
import { simulate } from "./simulation.fixture.js";

simulate(async (work) => {
  const folder = await mkdtemp(join(tmpdir(), "victor-simulation-"));
  const store = await openStore(join(folder, "a.db"));
  try {
    return await work(store);
  } finally {
    await store.close();
    await rm(folder, { recursive: true });
  }
});
