// Builds the package, the image and the extension from a tag, and runs that tag's tests on each of the files.
// It publishes nothing. The folder appears only if every check has passed.
//   node scripts/release.mjs v1.2.3 [--out FOLDER] [--base IMAGE]
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const USAGE = "Usage: npm run release -- TAG [--out FOLDER] [--base IMAGE]";
const PROGRAMS = { git: "", buildah: "", ip: "", "code-server": "CODE_SERVER", chromium: "CHROMIUM" };
const CERTIFICATES = "/etc/ssl/certs";
const stopping = new AbortController();

const git = (...args) => execFileSync("git", args, { encoding: "utf8", stdio: "pipe" }).trim();

/** All that can be refused before anything is built. */
function planOf(args) {
  const options = { out: { type: "string" }, base: { type: "string" }, help: { type: "boolean" } };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [tag] = positionals;
  if (values.help || positionals.length !== 1) throw new Error(USAGE);
  if (!git("tag", "--list").split("\n").includes(tag)) throw new Error(`There is no tag "${tag}". ${USAGE}`);
  const commit = git("rev-parse", `refs/tags/${tag}^{commit}`);
  const { version } = JSON.parse(git("show", `${commit}:package.json`));
  if (tag !== `v${version}`)
    throw new Error(`At ${tag}, package.json has the version ${version}. They must agree.`);
  const out = resolve(values.out ?? join("release", tag));
  if (existsSync(out)) throw new Error(`${out} exists already. Remove it, or give another --out.`);
  if (
    values.base?.startsWith("localhost/") &&
    spawnSync("buildah", ["inspect", "--type=image", values.base]).status
  )
    throw new Error(`There is no image "${values.base}". container/debian-base.sh makes one.`);
  return { commit, version, out, base: values.base, repository: git("rev-parse", "--show-toplevel") };
}

function checkPrograms() {
  const isMissing = ([name, variable]) => spawnSync(process.env[variable] || name, ["--version"]).error;
  const missing = Object.entries(PROGRAMS)
    .filter(isMissing)
    .map(([name, variable]) =>
      variable ? `${name} (on the path, or the program itself in ${variable})` : name,
    );
  if (missing.length) throw new Error(`A release needs ${missing.join(", ")}. See CONTRIBUTING.md.`);
}

async function release({ commit, version, out, base, repository }, scratch) {
  const [source, built] = [join(scratch, "source"), join(scratch, "built")];
  // Under "npm run", these would point npm at the working tree.
  const own = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_)|^npm_config_(local_)?prefix$/.test(name),
  );
  async function step(title, [program, ...args], variables = {}) {
    console.error(`\n== ${title}`);
    const env = { ...Object.fromEntries(own), TMPDIR: scratch, npm_config_loglevel: "error", ...variables };
    const child = spawn(program, args, { cwd: source, env, stdio: ["ignore", 2, 2] });
    stopping.signal.onabort = () => child.kill("SIGINT");
    const [status] = await once(child, "exit");
    if (stopping.signal.aborted) throw new Error("The release was stopped.");
    if (status !== 0) throw new Error(`"${title}" has failed, so there is no release.`);
  }
  const check = (what, project, filters, variables) =>
    step(`Check ${what}`, ["npx", "vitest", "run", "--project", project, ...filters], variables);

  mkdirSync(built);
  git("clone", "--quiet", "--no-checkout", repository, source);
  git("-C", source, "checkout", "--quiet", "--detach", commit);
  await step("Install", ["npm", "ci", "--no-audit", "--no-fund"]);

  await step("Build the package", ["npm", "pack", "--pack-destination", built]);
  await check("the package", "package", ["install.package"], {
    VICTOR_TARBALL: join(built, `victor-edge-${version}.tgz`),
  });

  const vsix = join(built, `victor-${version}.vsix`);
  await step("Build the extension", ["node", "scripts/extension.mjs", vsix]);
  await check("the extension", "editor", [], { VICTOR_VSIX: vsix });

  const image = `docker-archive:${join(built, `victor-${version}-image.tar`)}:victor:${version}`;
  // The build trusts what this machine trusts, such as a mirror of npm, and the image does not.
  const from = base ? [`--build-arg=BASE=${base}`, `--volume=${CERTIFICATES}:${CERTIFICATES}:ro`] : [];
  const building = [
    "buildah",
    "build",
    "--format=docker",
    ...from,
    "-f",
    "container/Containerfile",
    "-t",
    image,
    ".",
  ];
  await step("Build the image", building, { BUILDAH_ISOLATION: "chroot" });
  await check("the image", "programs", ["image.programs", "-t", "^the server"], { VICTOR_IMAGE: image });

  const hashOf = (name) =>
    createHash("sha256")
      .update(readFileSync(join(built, name)))
      .digest("hex");
  const sums = readdirSync(built).map((name) => `${hashOf(name)}  ${name}\n`);
  writeFileSync(join(built, "SHA256SUMS"), sums.join(""));
  cpSync(built, out, { recursive: true });
  console.log(`${out} has the release of commit ${commit}. Nothing was published.\n${sums.join("")}`);
}

const scratch = mkdtempSync(join(tmpdir(), "victor-release-"));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stopping.abort());
try {
  checkPrograms();
  await release(planOf(process.argv.slice(2)), scratch);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
