// A Worker that runs the tests of files in a store and of the virtual shell, on D1.
import { runWorkspaceSuite } from "../suite/workspace.fixture.js";
import { openStore } from "./index.js";

async function emptyStore(database) {
  const store = await openStore(database);
  await database.exec("DELETE FROM victor_records");
  return store;
}

export default { fetch: async (_, { DB }) => Response.json(await runWorkspaceSuite(() => emptyStore(DB))) };
