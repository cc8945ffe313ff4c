import { report } from "../suite/host.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";

const project = await scriptProject(new URL("suite.fixture.ts", import.meta.url));

report("Node on a SQLite file", await project.run([process.execPath, "main.js"]));
