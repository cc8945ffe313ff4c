// Holds our own middleware to what a user's could import, so that the public API is enough to write any of it.
import { posix } from "node:path";
import ts from "typescript";

/** Each piece of middleware, as the starts of its files' paths. */
const MIDDLEWARE = [
  ["src/core/policy/"],
  ["src/core/budget/"],
  ["src/core/context/", "src/core/agent/compaction/"],
  ["src/core/evaluation/phases/", "src/core/evaluation/ask.ts", "src/core/evaluation/rubric.ts"],
  ["src/adapters/telemetry/"],
  ["src/embeddings/memory.ts"],
  ["src/embeddings/select-tools.ts"],
  ["src/tools/harness/"],
];
/** These lie beside middleware, and read or move what it has stored. */
const NOT_MIDDLEWARE = /\/(?:audit|cost-trace|adopt-accounts)\.ts$/;
/** These know nothing of runs: helpers such as `json.ts`, those that work on a text or a `Files` port, and the store of memories. */
const GENERAL = [
  /^src\/core\/[^/]+$/,
  /^src\/tools\/(?:options|excerpt|files\/(?:find|line-endings|text-file|walk)|code\/tree-sitter|run\/test-runners)\.ts$/,
  /^src\/embeddings\/search\/keywords\//,
  /\/(?:spaced-json|memories)\.ts$/,
];
/** Only these may reach a run's inner state through `scopeOf`. Everything else has `journalOf`. */
const ENGINE = /^src\/core\/(?:journal|agent(?!\/compaction)|graph)\/|^src\/core\/teams\/member-runner\.ts$/;

/** Each name that a file imports or re-exports from another file of ours, as `path#name`. */
function namesIn(file, text, isWanted) {
  return ts.createSourceFile(file, text, ts.ScriptTarget.Latest).statements.flatMap((statement) => {
    const specifier = statement.moduleSpecifier?.text;
    if (!isWanted(statement) || !specifier?.startsWith(".")) return [];
    const path = posix.join(posix.dirname(file), specifier).replace(/\.js$/, ".ts");
    const elements = (statement.importClause?.namedBindings ?? statement.exportClause)?.elements;
    return elements?.map(({ name, propertyName = name }) => `${path}#${propertyName.text}`) ?? `${path}#*`;
  });
}

/** `texts` has each file's text by its path, and `entryPoints` the paths of the public ones. */
export function middlewareFaults(texts, entryPoints) {
  const isPublic = new Set(
    entryPoints.flatMap((file) => namesIn(file, texts.get(file) ?? "", ts.isExportDeclaration)),
  );
  return [...texts].flatMap(([file, text]) => {
    const own =
      !NOT_MIDDLEWARE.test(file) &&
      MIDDLEWARE.find((starts) => starts.some((start) => file.startsWith(start)));
    return namesIn(file, text, ts.isImportDeclaration).flatMap((imported) => {
      const [path, name] = imported.split("#");
      if (name === "scopeOf" && !ENGINE.test(file)) return `${file}: only the engine may use scopeOf`;
      const isFree =
        !own || own.some((start) => path.startsWith(start)) || GENERAL.some((general) => general.test(path));
      return isFree || isPublic.has(imported) ? [] : `${file}: no entry point exports ${name} of ${path}`;
    });
  });
}
