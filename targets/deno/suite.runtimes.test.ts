import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { filesConformance, shellConformance } from "../../src/testing/index.js";
import { report } from "../suite/host.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";
import { deno, FLAGS } from "./deno.fixture.js";

const project = await scriptProject(new URL("suite.fixture.ts", import.meta.url));

mkdirSync(join(project.folder, "data"));
for (const [part, cases] of Object.entries({ files: filesConformance, shell: shellConformance })) {
  for (const index of cases.keys())
    mkdirSync(join(project.folder, "work", part + index), { recursive: true });
}

const runs = Object.entries(FLAGS).map(async ([part, flags]) => [part, await project.run(deno(flags, part))]);
for (const [part, results] of await Promise.all(runs)) report(`Deno, ${part}`, results);
