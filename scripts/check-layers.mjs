// Checks that imports point one way, and that src/ names nothing that only one runtime has.
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { ROOT, sourceFiles } from "./sources.mjs";

/** What each folder of src/ may import besides itself. */
const MAY_IMPORT = {
  core: [],
  adapters: ["core"],
  embeddings: ["core"],
  tools: ["core", "adapters", "embeddings"],
  testing: ["core", "adapters", "embeddings"],
  "embeddings.ts": ["core", "adapters", "embeddings"],
  "index.ts": ["core", "adapters"],
};
/** A vertical imports only what an outsider could: the sources of the package's entry points. */
const PUBLIC = Object.values(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).exports)
  .map((target) => (target.default ?? target).replace("./dist/", ""))
  .filter((file) => file.startsWith("src/"));
const HOST_GLOBALS = new Set(["process", "Buffer", "Deno"]);
const CODE_GENERATORS = new Set(["eval", "Function"]);

const layerOf = (file) => (file.startsWith("src/") ? file.split("/")[1] : "targets");

function importFault(file, specifier) {
  if (isBuiltin(specifier)) return `imports ${specifier}, which only Node has`;
  if (!specifier.startsWith(".")) return undefined;
  const from = layerOf(file);
  const target = posix.join(posix.dirname(file), specifier);
  const to = layerOf(target.replace(/\.js$/, ".ts"));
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

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const files = sourceFiles().filter((file) => file.startsWith("src/"));
  const faults = files.flatMap((file) =>
    layerFaults(file, readFileSync(join(ROOT, file), "utf8")).map((fault) => `${file}: ${fault}`),
  );
  console.log(faults.join("\n") || `Layers hold in ${files.length} files.`);
  process.exitCode = faults.length ? 1 : 0;
}
