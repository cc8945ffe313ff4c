// A worker process: node worker.js <the SDK> <Temporal's address> <folder> <the test's server> <Postgres>.
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { threeKinds } from "../../suite/kinds.fixture.js";
import { temporalActivities } from "./index.js";

const [sdk, address, folder, SERVER, database] = process.argv.slice(2);
const { NativeConnection, Worker, Runtime, DefaultLogger } = createRequire(import.meta.url)(sdk);

Runtime.install({ logger: new DefaultLogger("ERROR") });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue: "agents",
  workflowBundle: { codePath: join(folder, "workflows.js") },
  activities: temporalActivities(threeKinds(await openStore(database)), {
    context: { SERVER: `${SERVER}/${process.pid}` },
  }),
  stickyQueueScheduleToStartTimeout: "2 s",
});
process.send("ready");
await worker.run();
process.exit();
