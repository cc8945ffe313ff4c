// Git keeps a copy of every file that was ever committed, and a remote's address may hold a password.
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix, resolve } from "node:path";
import process from "node:process";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import type { PathLimits, ShellOptions, ShellResult } from "../../../src/core/ports/shell.js";

const TIME_LIMIT_MS = 60_000;
const MAX_OUTPUT_CHARS = 500_000_000;
const GIT = ["git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*"];

/** Runs a program in the sandbox, with nothing hidden. */
export type RunBare = (command: readonly string[], options: ShellOptions) => Promise<ShellResult>;

/** Absolute paths. */
export interface GitFolder {
  /** Where the index is. */
  own: string;
  /** Where the objects and settings are. For a worktree that is another folder. */
  common: string;
}

/** The folder of the repository at `top`, which a submodule's or a worktree's `.git` only names. */
export function gitFolderOf(top: string): GitFolder {
  const own = resolve(top, /^gitdir: (.*)/.exec(textAt(join(top, ".git")))?.[1]?.trim() ?? ".git");
  return { own, common: resolve(own, textAt(join(own, "commondir")).trim()) };
}

/** The paths that one repository has ever held. After the first time it reads only what is new. */
export class History {
  readonly #paths = new Set<string>();
  #tips: string[] = [];
  #stamp = "";
  #isUnknown = false;
  #verdicts = new WeakMap<PathLimits, boolean>();

  /** `top` is relative to the workspace. */
  constructor(
    private readonly top: string,
    private readonly run: RunBare,
  ) {}

  /** Whether it has a path that is hidden, or may have one because it could not be read. */
  async holds(folder: GitFolder, limits: readonly PathLimits[]): Promise<boolean> {
    const stamp = stampOf(folder);
    if (!stamp) return false;
    if (stamp !== this.#stamp) {
      this.#isUnknown = !(await this.#update());
      this.#stamp = stamp;
      this.#verdicts = new WeakMap();
    }
    const has = (own: PathLimits) =>
      getOrCreate(this.#verdicts, own, () => [...this.#paths].some(own.isHidden));
    return this.#isUnknown || limits.some(has);
  }

  async #update(): Promise<boolean> {
    const options = { cwd: this.top, timeoutMs: TIME_LIMIT_MS, maxOutputChars: MAX_OUTPUT_CHARS };
    const list = (flags: string[], stdin?: string) =>
      this.run([...GIT, "rev-list", "--ignore-missing", "--missing=allow-any", ...flags], {
        ...options,
        stdin,
      });
    const tips = await list(["--no-walk", "--all", "--reflog"]);
    const now = tips.stdout.split("\n").filter(Boolean);
    const range = [...now, ...this.#tips.map((tip) => `^${tip}`)].map((line) => `${line}\n`).join("");
    const objects = await list(["--objects", "--indexed-objects", "--stdin"], range);
    if (tips.exitCode || objects.exitCode) return false;
    for (const [, path = ""] of objects.stdout.matchAll(/^\w+ (.+)/gm))
      this.#paths.add(posix.join(this.top, path));
    this.#tips = now;
    return true;
  }
}

/** Changes whenever an object is added or the index is written. Empty if there is no folder of objects. */
function stampOf({ own, common }: GitFolder): string {
  const objects = join(common, "objects");
  if (!statSync(objects, { throwIfNoEntry: false })?.isDirectory()) return "";
  const watched = [join(own, "index"), objects, ...readdirSync(objects).map((name) => join(objects, name))];
  return watched.map((path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs).join();
}

let copies: string | undefined;

/** If a repository's settings hold a password: their path, and that of a copy without it. */
export function settingsWithoutPasswords({ common }: GitFolder): [path: string, copy: string][] {
  const path = join(common, "config");
  const text = textAt(path);
  const clean = text
    .replace(/(https?:\/\/)[^/\s]*@/gi, "$1")
    .replace(/^[ \t]*(?:extraheader|helper|\w*pass\w*|\w*token)[ \t]*=.*/gim, "");
  if (clean === text) return [];
  if (!copies) process.once("exit", () => rmSync(copies as string, { recursive: true, force: true }));
  copies ??= mkdtempSync(join(tmpdir(), "victor-git-"));
  const copy = join(copies, createHash("sha256").update(clean).digest("hex"));
  if (textAt(copy) !== clean) writeFileSync(copy, clean);
  return [[path, copy]];
}

function textAt(path: string): string {
  try {
    // Opening a pipe could block for good.
    return statSync(path).isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
