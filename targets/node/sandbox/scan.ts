// A sandbox takes paths and not patterns, so the workspace is searched for what the limits cover.
import { type Dirent, lstatSync, readdirSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import type { PathLimits } from "../../../src/core/ports/shell.js";
import { isWithin } from "./view.js";

/** A folder's time is coarse, so one that changed this lately may change again and keep its time. */
const SETTLED_MS = 2000;
const FOLDERS_BETWEEN_PAUSES = 200;
/** Stands for any name, to ask whether a pattern covers a whole folder, or a file wherever it lies. */
const ANY = "any-name";

/** Absolute paths. */
export interface Covered {
  hidden: string[];
  readOnly: string[];
  /** Folders that must keep their names, or what is in them would no longer fit its pattern. */
  pinned: string[];
  /** The folders that hold a `.git`, relative to the root. */
  repositories: string[];
}

type Verdict = "hidden" | "readOnly" | "enter";

interface Listing {
  stamp: string;
  entries: Dirent[];
  /** What each set of limits made of these entries. Files that it leaves alone are not in it. */
  verdicts: WeakMap<PathLimits, [entry: Dirent, verdict: Verdict][]>;
}

/** Searches one workspace. It reads a folder again only if that has changed, so a later search costs one `stat` each. */
export class Scanner {
  #listings = new Map<string, Listing>();

  constructor(readonly root: string) {}

  async covered(limits: readonly PathLimits[]): Promise<Covered> {
    const found = { hidden: new Set<string>(), readOnly: new Set<string>(), pinned: new Set<string>() };
    const repositories = new Set<string>();
    const listings = new Map<string, Listing>();
    for (const own of limits) {
      const folders = ["."];
      for (const [count, folder] of folders.entries()) {
        if (count % FOLDERS_BETWEEN_PAUSES === FOLDERS_BETWEEN_PAUSES - 1) await setImmediate();
        const listing = listings.get(folder) ?? this.#list(folder);
        if (!listing) continue;
        listings.set(folder, listing);
        if (listing.entries.some(({ name }) => name === ".git")) repositories.add(folder);
        for (const [entry, verdict] of getOrCreate(listing.verdicts, own, () =>
          judged(folder, listing.entries, own),
        )) {
          const path = posix.join(folder, entry.name);
          // Something in a folder that is only read may still be hidden.
          if (verdict !== "hidden" && entry.isDirectory()) folders.push(path);
          const target = verdict !== "enter" && this.#targetOf(path, entry);
          if (!target) continue;
          found[verdict].add(target);
          const fits = verdict === "hidden" ? own.isHidden : own.isReadOnly;
          for (
            let above = folder;
            above !== "." && !fits(`${ANY}/${entry.name}`);
            above = posix.dirname(above)
          )
            found.pinned.add(join(this.root, above));
        }
      }
    }
    this.#listings = listings;
    const [hidden, readOnly] = [[...found.hidden], [...found.readOnly]];
    const outside = (paths: string[], ...covers: Set<string>[]) =>
      paths.filter((path) => !foldersAbove(path).some((above) => covers.some((cover) => cover.has(above))));
    return {
      hidden: outside(hidden, found.hidden),
      readOnly: outside(readOnly, found.hidden, found.readOnly),
      pinned: outside([...found.pinned].sort(), found.hidden, found.readOnly),
      repositories: [...repositories],
    };
  }

  #list(folder: string): Listing | undefined {
    const path = join(this.root, folder);
    try {
      const { ctimeMs, ino } = lstatSync(path);
      const [stamp, known] = [`${ino} ${ctimeMs}`, this.#listings.get(folder)];
      if (known?.stamp === stamp) return known;
      const isSettled = ctimeMs < Date.now() - SETTLED_MS;
      const entries = readdirSync(path, { withFileTypes: true });
      return { stamp: isSettled ? stamp : "", entries, verdicts: new WeakMap() };
    } catch (error) {
      // It has gone, or is closed to a command as well.
      if (["ENOENT", "ENOTDIR", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? ""))
        return undefined;
      throw error;
    }
  }

  /** A link is covered by covering what it leads to. What lies outside the workspace is out of reach anyway. */
  #targetOf(path: string, entry: Dirent): string | undefined {
    try {
      const target = entry.isSymbolicLink() ? realpathSync(join(this.root, path)) : join(this.root, path);
      return target !== this.root && isWithin(this.root, target) ? target : undefined;
    } catch {
      return undefined;
    }
  }
}

function judged(folder: string, entries: readonly Dirent[], limits: PathLimits) {
  return entries.flatMap((entry): [Dirent, Verdict][] => {
    const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
    const isFolder = entry.isDirectory();
    // A Python environment is often a folder called ".env".
    const covers = (fits: (path: string) => boolean) => fits(path) && (!isFolder || fits(`${path}/${ANY}`));
    if (covers(limits.isHidden)) return [[entry, "hidden"]];
    if (covers(limits.isReadOnly)) return [[entry, "readOnly"]];
    return isFolder && !limits.isPassedOver?.(path) ? [[entry, "enter"]] : [];
  });
}

function foldersAbove(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}
