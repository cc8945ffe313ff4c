// Checks that imports point one way, and that src/ names nothing that only one runtime has.

import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { middlewareFaults } from "./check-middleware.mjs";
import { ROOT, sourceFiles } from "./sources.mjs";

/** What each folder of src/ may import besides itself. */
const MAY_IMPORT = {
  core: [],
  adapters: ["core"],
  embeddings: ["core"],
  tools: ["core", "adapters", "embeddings"],
  testing: ["core", "adapters", "embeddings"],
  "embeddings.ts": ["core", "adapters", "embeddings"],
  "client.ts": ["core"],
  "react.ts": ["core"],
  "middleware.ts": ["core"],
  "index.ts": ["core", "adapters"],
};
/** The folders of the core. Each may import those before it, and the files beside them. */
const CORE_ORDER =
  "ports records journal erasure agent view client routing context policy budget graph transfer yaml teams workflows evaluation inspect".split(
    " ",
  );
/** A vertical imports only what an outsider could: the sources of the package's entry points. */
const PUBLIC = Object.values(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).exports)
  .map((target) => (target.default ?? target).replace("./dist/", ""))
  .filter((file) => file.startsWith("src/"));
const HOST_GLOBALS = new Set(["process", "Buffer", "Deno"]);
const CODE_GENERATORS = new Set(["eval", "Function"]);

const layerOf = (file) => (file.startsWith("src/") ? file.split("/")[1] : "targets");

function coreFault(...paths) {
  const [from, to] = paths.map((path) => /^src\/core\/([^/]+)\//.exec(path)?.[1]);
  if (from && !CORE_ORDER.includes(from)) return `core/${from} has no place in CORE_ORDER`;
  return CORE_ORDER.indexOf(to) > CORE_ORDER.indexOf(from)
    ? `core/${from ?? ""} may not import core/${to}`
    : undefined;
}

function importFault(file, specifier) {
  if (isBuiltin(specifier)) return `imports ${specifier}, which only Node has`;
  if (!specifier.startsWith(".")) return undefined;
  const from = layerOf(file);
  const target = posix.join(posix.dirname(file), specifier);
  const to = layerOf(target.replace(/\.js$/, ".ts"));
  if (from === "core" && to === from) return coreFault(file, target);
  if (from === "verticals" && to !== from)
    return PUBLIC.includes(target) ? undefined : `${target} is no public entry point`;
  return from === to || MAY_IMPORT[from]?.includes(to) ? undefined : `${from} may not import ${to}`;
}

/** The faults of one file under src/. */
export function layerFaults(file, text) {
  const imports = ts.preProcessFile(text).importedFiles;
  const faults = imports.flatMap(({ fileName }) => importFault(file, fileName) ?? []);
  const visit = (node) => {
    if (ts.isIdentifier(node) && HOST_GLOBALS.has(node.text)) faults.push(`names ${node.text}`);
    const isCall = ts.isCallExpression(node) || ts.isNewExpression(node);
    if (isCall && CODE_GENERATORS.has(node.expression.text)) faults.push("generates code");
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
  return faults;
}

/** Each circle of files that need each other at run time. `texts` has each file's text by its path. */
export function circlesIn(texts) {
  const importsOf = (file) =>
    Array.from(
      texts.get(file)?.matchAll(/^(?:import|export) (?!type )[^;]*? from "(\.[^"]+)\.js";/gm) ?? [],
      ([, path]) => posix.join(posix.dirname(file), `${path}.ts`),
    );
  const [done, circles] = [new Set(), []];
  const visit = (file, trail) => {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "));
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
    done.add(file);
  };
  for (const file of texts.keys()) visit(file, []);
  return circles;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const texts = new Map(sourceFiles().map((file) => [file, readFileSync(join(ROOT, file), "utf8")]));
  const files = [...texts.keys()].filter((file) => file.startsWith("src/"));
  const faults = [
    ...files.flatMap((file) => layerFaults(file, texts.get(file)).map((fault) => `${file}: ${fault}`)),
    ...middlewareFaults(
      texts,
      PUBLIC.map((file) => file.replace(/\.js$/, ".ts")),
    ),
    ...circlesIn(texts).map((circle) => `These import each other: ${circle}`),
  ];
  console.log(faults.join("\n") || `Layers hold in ${files.length} files.`);
  process.exitCode = faults.length ? 1 : 0;
}
