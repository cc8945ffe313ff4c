// Pinned packages, each fetched once by its registry's own client.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const CACHE = join(homedir(), ".cache", "victor-edge", "packages");

/** Runs a program to its end, and returns what it printed. */
export const execute = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

function unpack(folder) {
  const [archive] = readdirSync(folder);
  mkdirSync(join(folder, "source"));
  execute(folder, "tar", "-xzf", archive, "-C", "source", "--strip-components=1");
  return join(folder, "source");
}

/** Each downloads from within an empty folder, and returns where the source is. */
const FETCHERS = {
  npm(folder, name, version) {
    execute(folder, "npm", "pack", "--loglevel=error", `${name}@${version}`);
    return unpack(folder);
  },
  pypi(folder, name, version) {
    execute(
      folder,
      "python3",
      "-m",
      "pip",
      "download",
      "--no-deps",
      "--no-binary",
      name,
      `${name}==${version}`,
    );
    return unpack(folder);
  },
  go: (folder, name, version) =>
    JSON.parse(execute(folder, "go", "mod", "download", "-json", `${name}@${version}`)).Dir,
};

/** Puts a writable copy of the package at `folder`. */
export function copyPackage({ registry, name, version }, folder) {
  const kept = join(CACHE, `${registry}-${name.replaceAll("/", "-")}-${version}`);
  if (!existsSync(kept)) {
    mkdirSync(CACHE, { recursive: true });
    const download = mkdtempSync(join(CACHE, "download-"));
    try {
      // The copy gets its name only when it is whole. Go's own files are read-only.
      cpSync(FETCHERS[registry](download, name, version), join(download, "whole"), { recursive: true });
      execute(download, "chmod", "-R", "u+w", "whole");
      renameSync(join(download, "whole"), kept);
    } finally {
      rmSync(download, { recursive: true });
    }
  }
  cpSync(kept, folder, { recursive: true });
}
