import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the licence of each library that esbuild has put into these bundles. `from` is its working folder. */
export function writeNotices(folder, from, results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const libraries = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...libraries].sort().map((path) => {
    const read = (name) => readFileSync(join(from, path, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(from, path)).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
    return [`== ${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
  });
  writeFileSync(join(folder, "THIRD-PARTY-NOTICES.txt"), notices.join("\n\n"));
}
