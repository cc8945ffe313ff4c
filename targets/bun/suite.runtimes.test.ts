import { report } from "../suite/host.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";
import { BUN_ENV, BUN_MAIN } from "./bun.fixture.js";

const project = await scriptProject(new URL("suite.fixture.ts", import.meta.url));

report("Bun", await project.run(BUN_MAIN, BUN_ENV));
