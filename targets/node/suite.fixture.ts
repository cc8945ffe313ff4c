// Runs the portable suite on SQLite files in the current folder, and prints the results.
import { runPortableSuite } from "../suite/portable.fixture.js";
import { openStore } from "./store.js";

console.log(JSON.stringify(await runPortableSuite(() => openStore(`${crypto.randomUUID()}.db`))));
