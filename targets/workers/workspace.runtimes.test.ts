import { report } from "../suite/host.fixture.js";
import { startWorker } from "./workerd.fixture.js";

const worker = await startWorker(new URL("workspace.fixture.ts", import.meta.url), { databases: ["DB"] });

report("workerd on D1", await worker.json("/").finally(worker.stop));
