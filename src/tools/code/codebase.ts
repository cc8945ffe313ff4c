import { remark } from "../../core/agent/remark.js";
import { invalidArgument } from "../../core/errors.js";
import { fingerprintOf } from "../files/history.js";
import { textFilesIn } from "../files/sources.js";
import type { Bench } from "../kit.js";
import { type Outline, outlineOf } from "./outline.js";
import { grammarOf, parserOf, SOURCE_GLOB, type TreeSitterLoader } from "./tree-sitter.js";

const MAX_FILES = 10_000;
/** A larger file is generated or minified. */
const MAX_SOURCE_BYTES = 500_000;

export interface Source extends Outline {
  path: string;
}

/** The outline of each source file at or under a path. */
export type Codebase = (bench: Bench, path?: string) => Promise<Source[]>;

/** It parses a file again only when its text has changed. */
export function codebaseOf(treeSitter: TreeSitterLoader): Codebase {
  const parse = parserOf(treeSitter);
  const known = new Map<string, { fingerprint: string; outline: Outline }>();

  return async (bench, root = ".") => {
    const sources: Source[] = [];
    for await (const { path, text, size } of textFilesIn(bench, root, SOURCE_GLOB)) {
      const grammar = grammarOf(path);
      if (!grammar) continue;
      if (size > MAX_SOURCE_BYTES) {
        remark(bench.ctx, { pruned: `Sources over ${MAX_SOURCE_BYTES / 1000} kB were skipped.` });
        continue;
      }
      if (sources.length === MAX_FILES)
        throw invalidArgument(`There are over ${MAX_FILES} source files. Narrow the path.`);
      const fingerprint = await fingerprintOf(text);
      const kept = known.get(path);
      const outline =
        kept?.fingerprint === fingerprint
          ? kept.outline
          : await parse(grammar, text, (tree) => outlineOf(tree, grammar));
      known.set(path, { fingerprint, outline });
      sources.push({ ...outline, path });
    }
    return sources;
  };
}
