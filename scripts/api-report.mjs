// Writes api-report.txt and the API reference from the declarations in dist/.
// With --check it writes nothing, and fails if a file differs or an export has no doc comment.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Api } from "./api/declarations.mjs";
import { referenceOf, uncommentedIn } from "./api/reference.mjs";
import { reportOf } from "./api/report.mjs";
import { ROOT } from "./sources.mjs";

const REFERENCE = "docs/reference/api";

function filesOf(api) {
  const pages = Array.from(referenceOf(api), ([file, text]) => [`${REFERENCE}/${file}`, text]);
  return new Map([["api-report.txt", reportOf(api)], ...pages]);
}

export function writeFiles(api, root) {
  const files = filesOf(api);
  rmSync(join(root, REFERENCE), { recursive: true, force: true });
  mkdirSync(join(root, REFERENCE), { recursive: true });
  for (const [file, text] of files) writeFileSync(join(root, file), text);
}

/** The files that differ, are missing or are left over. */
export function staleFiles(api, root) {
  const files = filesOf(api);
  const exists = (path) => existsSync(join(root, path));
  const present = exists(REFERENCE) ? readdirSync(join(root, REFERENCE)) : [];
  const paths = new Set([...files.keys(), ...present.map((file) => `${REFERENCE}/${file}`)]);
  return [...paths].filter(
    (path) => !exists(path) || readFileSync(join(root, path), "utf8") !== files.get(path),
  );
}

/** A line for each export without a doc comment, with the source file that declares it. */
export function missingComments(api, root) {
  return uncommentedIn(api).map(({ name, entry, file }) => {
    const source = relative(join(root, "dist"), file).replace(/\.d\.ts$/, ".ts");
    return `${name} of ${entry}, in ${source}`;
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const api = new Api(ROOT);
  const isCheck = process.argv.includes("--check");
  if (!isCheck) writeFiles(api, ROOT);
  const [stale, missing] = [isCheck ? staleFiles(api, ROOT) : [], missingComments(api, ROOT)];
  if (stale.length)
    console.error(
      `These differ from the public API. If it only grew, run: npm run api\n  ${stale.join("\n  ")}`,
    );
  if (missing.length)
    console.error(`${missing.length} exports have no doc comment:\n  ${missing.join("\n  ")}`);
  if (isCheck && (stale.length || missing.length)) process.exitCode = 1;
}
