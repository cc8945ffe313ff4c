import type { Files } from "../../core/ports/files.js";
import { pathsIn } from "../files/sources.js";
import { linesOf, textAt } from "../files/text-file.js";
import { isProse, nameDefinedBy, remarksIn, scopesOf } from "./structure.js";

/** A search stops here, with the shallowest files read. */
const MAX_CHARS = 20_000_000;
/** Files that programs write, and nobody asks about. */
const GENERATED = /(?:[.-]lock(?:\.json|\.yaml)?|\.sum|\.min\.\w+|\.map|\.snap|\.svg|\.pot?)$/;

export interface Source {
  path: string;
  lines: string[];
}

/** A file's lines, with what each defines and lies within. */
export interface Outlined extends Source {
  scopes: string[][];
  names: (string | undefined)[];
  isRemark: boolean[];
}

/** The text files that git would not ignore. `isCut` says that there are more. */
export async function sourcesIn(
  files: Files,
  signal: AbortSignal,
): Promise<{ sources: Source[]; isCut: boolean }> {
  const sources: Source[] = [];
  let room = MAX_CHARS;
  for await (const path of pathsIn(files, ".", signal)) {
    // Binary files and those of credentials cannot be read.
    const text = GENERATED.test(path) ? undefined : await textAt(files, path).catch(() => undefined);
    if (text === undefined) continue;
    room -= text.length;
    if (room < 0) break;
    sources.push({ path, lines: linesOf(text) });
  }
  return { sources, isCut: room < 0 };
}

/** Longer lines are data or minified code, and only their start is looked at. */
export const MAX_LINE_CHARS = 300;

export function outlined({ path, lines }: Source): Outlined {
  const starts = lines.map((text) => text.slice(0, MAX_LINE_CHARS));
  const isRemark = remarksIn(path, starts);
  const names = starts.map((text, at) => (isProse(path) || isRemark[at] ? undefined : nameDefinedBy(text)));
  return { path, lines, scopes: scopesOf(path, starts), names, isRemark };
}

const TESTS = /(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures?|benchmarks?|examples?|__tests__)(?:[/_.-]|$)/i;
const HISTORY = /(?:^|\/)(?:change(?:log|s)|history|news|releases?)(?:\.\w+)?$/i;
const COPIES = /(?:^|\/)(?:dist|build|vendor|third_party)\/|PKG-INFO$|\.egg-info\//;

export const isManifest = (path: string) =>
  /^(?:package\.json|pyproject\.toml|setup\.(?:cfg|py)|Cargo\.toml|go\.mod)$/.test(path);
export const isHistory = (path: string) => HISTORY.test(path);
export const isCopy = (path: string) => COPIES.test(path);
/** By the usual names of folders and files: what speaks of the code, or repeats it, and is not the code. */
export const isAside = (path: string) => TESTS.test(path) || isHistory(path) || isCopy(path);
