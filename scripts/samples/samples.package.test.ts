// Every sample in the docs compiles strictly against the built declarations, and runs.
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import ts from "typescript";
import { expect, test } from "vitest";
import { installed } from "../../examples/installed.fixture.js";
import { DENO } from "../../targets/deno/deno.fixture.js";
import { embedderFolder, modelFile, useTestHome } from "../../targets/node/models/servers.fixture.js";
import { seldom } from "../seldom/install.mjs";
import { ROOT } from "../sources.mjs";

/** Without the API reference, whose code is signatures, and the tutorial, whose files import each other and have their own test. */
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`),
].filter((page) => !page.startsWith("docs/reference/api/") && page !== "docs/start/tutorial.md");

/** Samples that need what another suite has. That suite reads them from their page, and runs them. */
const RUN_ELSEWHERE = {
  "victor-edge/browser": "targets/browser/bundlers.browser.test.ts",
  "victor-edge/temporal": "targets/node/temporal/temporal.programs.test.ts",
};

const samples = PAGES.filter((page) => page.endsWith(".md")).flatMap((page) => {
  const blocks = {};
  const text = readFileSync(join(ROOT, page), "utf8");
  return Array.from(text.matchAll(/^```(\w+)\n(.*?)^```/gms)).flatMap(({ 1: language, 2: code, index }) => {
    blocks[language] = code;
    const name = `${page.replace(/^.*\/|\.md$/g, "")}-${text.slice(0, index).split("\n").length}`;
    return language === "ts" || language === "js" ? { name, language, code, blocks: { ...blocks } } : [];
  });
});

const optionsIn = (app) => ({
  ...{ strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023 },
  ...{ types: ["node"], typeRoots: [join(app, "../node_modules/@types")], allowJs: true, noEmit: true },
  paths: {
    "@temporalio/worker": [`${seldom("@temporalio/worker")}/lib/index.d.ts`],
    "@temporalio/client": [`${seldom("@temporalio/client")}/lib/index.d.ts`],
  },
});

/** So that `npx` finds it, and downloads nothing. */
function lend(app, name, command) {
  for (const path of [name, `.bin/${command}`]) {
    mkdirSync(dirname(join(app, "node_modules", path)), { recursive: true });
    symlinkSync(seldom(path), join(app, "node_modules", path));
  }
}

function givenNames(app) {
  const program = ts.createProgram([join(app, "given.ts")], optionsIn(app));
  const checker = program.getTypeChecker();
  const signature = checker.getSignatureFromDeclaration(
    program.getSourceFile(join(app, "given.ts")).statements.at(-1),
  );
  return checker
    .getAwaitedType(signature.getReturnType())
    .getProperties()
    .map(({ name }) => name);
}

/** The sample, with the given names that it uses declared on its first line. */
function completed({ code, blocks }, names) {
  const declared =
    code.match(/^(?:import .*|(?:export )?const (?:\{.*?\}|\[.*?\]|\w+))(?= from| =|:)/gm)?.join(" ") ?? "";
  const used = names.filter(
    (name) => [code, declared].map((text) => new RegExp(`\\b${name}\\b`).test(text)).join() === "true,false",
  );
  return `import { given } from "./given.js"; const { ${used} } = await given(${JSON.stringify({ yaml: blocks.yaml ?? "" })}); ${code}`;
}

async function errorsOf(chosen, app, runtime, ...flags) {
  const env = { ...process.env, WIKI_TOKEN: "none", OPENAI_API_KEY: "none", ANTHROPIC_API_KEY: "none" };
  const names = JSON.stringify(chosen.map(({ name }) => name));
  await promisify(execFile)(runtime, [...flags, "run.js", names], { cwd: app, env });
  const errors = Object.entries(JSON.parse(readFileSync(join(app, "errors.json"), "utf8")));
  expect(errors).toHaveLength(chosen.length);
  return errors.filter(([, error]) => error).join("\n\n");
}

test("the samples compile and run", async () => {
  useTestHome();
  const [app, smallModel] = [installed(), await modelFile(), await embedderFolder()];
  const write = (name, code) => {
    writeFileSync(join(app, `${name}.ts`), code);
    const runnable = code.replace('"smollm2-1.7b"', JSON.stringify(smallModel));
    writeFileSync(join(app, `${name}.js`), transformSync(runnable, { loader: "ts" }).code);
  };
  for (const name of ["given", "run"])
    write(name, readFileSync(new URL(`${name}.fixture.ts`, import.meta.url), "utf8"));
  lend(app, "@modelcontextprotocol/server-filesystem", "mcp-server-filesystem");
  const names = givenNames(app);
  for (const sample of samples) write(sample.name, completed(sample, names));

  const typed = samples
    .filter(({ language }) => language === "ts")
    .map(({ name }) => join(app, `${name}.ts`));
  const faults = ts.getPreEmitDiagnostics(ts.createProgram(typed, optionsIn(app)));
  const host = {
    getCurrentDirectory: () => app,
    getCanonicalFileName: (name) => name,
    getNewLine: () => "\n",
  };
  expect.soft(ts.formatDiagnostics(faults, host)).toBe("");

  const here = samples.filter(
    ({ code }) => !Object.keys(RUN_ELSEWHERE).some((entry) => code.includes(`"${entry}`)),
  );
  const forDeno = here.filter(({ code }) => code.includes('"victor-edge/deno"'));
  const forNode = here.filter((sample) => !forDeno.includes(sample));
  expect(await errorsOf(forNode, app, process.execPath)).toBe("");
  expect(await errorsOf(forDeno, app, DENO, "run", "--allow-all", "--cached-only")).toBe("");
  expect(forNode.length).toBeGreaterThan(60);
  expect(forDeno).not.toEqual([]);
});
