// Packs the VS Code extension as one .vsix for every platform, and prints its path.
//   npm run build:extension [-- FILE]
// The agent's process runs on the built package, which is installed inside the extension.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix, relative, resolve } from "node:path";
import { build } from "esbuild";
import { writeNotices } from "./notices.mjs";
import { seldom } from "./seldom/install.mjs";
import { ROOT } from "./sources.mjs";

const SOURCE = join(ROOT, "targets/vscode");
/** With its own npm, the agent can install the embedded engine on a machine that has no Node. */
const NPM = "npm@10.9.11";
const PEERS = ["pg", "@vscode/tree-sitter-wasm"];
const PLATFORMS = "darwin-arm64 darwin-x64 linux-arm64-gnu linux-x64-gnu linux-x64-musl win32-x64-msvc".split(
  " ",
);
const LEFT_OUT = [
  "**/*.{map,d.ts,d.cts,d.mts}",
  "**/{.bin,test,tests,__tests__}/**",
  "agent/node_modules/{npm,victor-edge}/{docs,man}/**",
];

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, stdio: ["ignore", 2, 2] });
const { version, devDependencies } = readJson(ROOT, "package.json");
const file = resolve(process.argv[2] ?? `victor-${version}.vsix`);
const stage = mkdtempSync(join(tmpdir(), "victor-extension-"));

function installAgent() {
  const folder = join(stage, "agent");
  // In the checkout itself, npm would build the package again before it packs it.
  const copy = join(folder, "victor-edge");
  const { scripts: _, ...manifest } = readJson(ROOT, "package.json");
  for (const name of [...manifest.files, "LICENSE"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  const flags = [
    "--prefix=.",
    "--no-save",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  const libsql = readJson(ROOT, "node_modules/libsql/package.json").version;
  const packages = [
    ...[copy, NPM, `libsql@${libsql}`],
    ...PEERS.map((name) => `${name}@${devDependencies[name]}`),
    ...PLATFORMS.map((name) => `@libsql/${name}@${libsql}`),
  ];
  // Without --force, npm refuses the builds of SQLite for other platforms.
  run(folder, "npm", "install", "--force", "--install-links", ...flags, ...packages);
  rmSync(copy, { recursive: true });
}

/** The agent's own files are bundled, and take the rest from that package. */
const fromPackage = {
  name: "from the package",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\/\.\./ }, ({ path, resolveDir }) => {
      const inRoot = relative(ROOT, join(resolveDir, path)).replaceAll("\\", "/");
      return { external: true, path: `./${posix.join("node_modules/victor-edge/dist", inRoot)}` };
    });
  },
};

async function bundle() {
  const common = { absWorkingDir: SOURCE, bundle: true, metafile: true, logLevel: "warning" };
  const onNode = { ...common, platform: "node", target: "node20" };
  const editor = await build({
    ...onNode,
    entryPoints: ["extension.ts"],
    outfile: join(stage, "extension.cjs"),
    external: ["vscode"],
    minify: true,
  });
  const agent = await build({
    ...onNode,
    entryPoints: ["agent/main.ts"],
    outfile: join(stage, "agent/main.mjs"),
    format: "esm",
    plugins: [fromPackage],
  });
  const pages = await build({
    ...common,
    entryPoints: ["chat", "diagram"].flatMap((name) =>
      ["ts", "css", "html"].map((ending) => `page/${name}.${ending}`),
    ),
    outdir: join(stage, "page"),
    loader: { ".html": "copy" },
    format: "esm",
    minify: true,
  });
  writeNotices(stage, SOURCE, [editor, agent, pages]);
}

try {
  installAgent();
  await bundle();
  for (const name of ["README.md", "icon.svg"]) cpSync(join(SOURCE, name), join(stage, name));
  cpSync(join(ROOT, "LICENSE"), join(stage, "LICENSE"));
  writeFileSync(
    join(stage, "package.json"),
    JSON.stringify({ ...readJson(SOURCE, "package.json"), version }, null, 2),
  );
  writeFileSync(join(stage, ".vscodeignore"), LEFT_OUT.join("\n"));
  const flags = ["--no-dependencies", "--allow-missing-repository", "--out", file];
  run(stage, process.execPath, seldom("@vscode/vsce/vsce"), "package", ...flags);
  console.log(file);
} finally {
  rmSync(stage, { recursive: true, force: true });
}
