import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

/** What a sandboxed shell may reach besides its workspace and the machine's programs. */
export interface SandboxOptions {
  /** Lets commands connect anywhere, including to this machine. The default is false. */
  network?: boolean;
  /** More files and folders that commands may read. */
  read?: readonly string[];
  /** More files and folders that commands may change. */
  write?: readonly string[];
}

/** What a command sees of the machine. Each path is absolute and exists. Later lists overrule earlier ones. */
export interface View {
  read: string[];
  write: string[];
  /** Not changed, since git would run what they name outside the sandbox. */
  fixed: string[];
  /** Our own data, where a write could forge an approval, and what the command's limits hide. */
  hidden: string[];
  /** Files for which the command gets a copy that has no password. */
  replaced: [path: string, copy: string][];
  network: boolean;
}

const SYSTEM =
  "/usr /bin /sbin /lib /lib32 /lib64 /opt /nix/store /System /Library/Developer /Applications/Xcode.app";
/** Not all of /etc, which holds keys. */
const SETTINGS =
  "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime passwd group nsswitch.conf hosts resolv.conf ssl/certs ssl/openssl.cnf ca-certificates pki/tls/certs pki/ca-trust fonts os-release";
const TOOLCHAINS = ["VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "RUSTUP_HOME"];
const IN_HOME = ".rustup .cargo/registry .cargo/git go/pkg/mod .pyenv/versions .tool-versions";
/** What the programs in a folder need from beside it. A shim that cannot see which version is chosen runs another. */
const BESIDE: Record<string, string> = {
  bin: "lib lib64 libexec include pyvenv.cfg",
  shims: "version versions installs libexec",
};

export const isWithin = (folder: string, path: string) =>
  `${path}${sep}`.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export const programFolders = () =>
  (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));

export function viewOf(root: string, { network = false, read = [], write = [] }: SandboxOptions): View {
  const home = homedir();
  const programs = [...programFolders(), dirname(process.execPath)].flatMap((folder) => [
    folder,
    ...(BESIDE[basename(folder)]?.split(" ") ?? []).map((name) => join(folder, "..", name)),
  ]);
  const usual = [
    ...SYSTEM.split(" "),
    ...SETTINGS.split(" ").map((name) => `/etc/${name}`),
    ...IN_HOME.split(" ").map((name) => join(home, name)),
    ...TOOLCHAINS.flatMap((name) => process.env[name] || []),
    ...programs,
    ...ownFiles(),
  ].filter((path) => !isWithin(resolve(path), home) && !isWithin(root, resolve(path)));

  const existing = (paths: readonly string[]) =>
    paths.map((path) => resolve(root, path)).filter((path) => existsSync(path));
  return {
    read: outermost(existing([...usual, ...read])),
    // A folder that is bound by itself cannot be moved aside and replaced.
    write: existing([".", ".git", ...write]),
    // In a worktree, .git is a file that says where the repository is.
    fixed: existing(existsSync(join(root, ".git/HEAD")) ? [".git/hooks", ".git/config"] : [".git"]),
    hidden: existing([".victor"]),
    replaced: [],
    network,
  };
}

/** This package and those that it uses, since some tools run their programs. */
function ownFiles(): string[] {
  const file = fileURLToPath(import.meta.url);
  // In a monorepo, what it uses may be installed further up than it is.
  if (file.includes(`${sep}node_modules${sep}`))
    return (createRequire(file).resolve.paths("libsql") ?? []).filter(
      (path) => basename(path) === "node_modules",
    );
  const checkout = file.replace(/(?:[\\/]dist)?[\\/]targets[\\/]node[\\/].*/, "");
  return ["dist", "node_modules", "package.json"].map((name) => join(checkout, name));
}

function outermost(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter(
    (path) => !paths.some((other) => other !== path && isWithin(other, path)),
  );
}
