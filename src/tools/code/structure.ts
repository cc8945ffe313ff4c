import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import type { Tool } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import { unlikeness } from "../files/find.js";
import { counted, fitted, maybeText, whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { type Codebase, codebaseOf, type Source } from "./codebase.js";
import type { Definition } from "./outline.js";
import type { TreeSitterLoader } from "./tree-sitter.js";

const MAX_DEPTH = 4;
const WORST_SHOWN = 15;

export interface StructureOptions extends WorkspaceOptions {
  /** Adds the tools `repo_map`, `find_symbol` and `analyze_code`. */
  treeSitter: TreeSitterLoader;
}

type Placed = Definition & { path: string };

/** `repo_map`, `find_symbol` and `analyze_code`. They match by name, without a compiler's knowledge of types. */
export function structureTools(options: StructureOptions): Tool[] {
  const codebase = codebaseOf(options.treeSitter);
  return [repoMapTool, findSymbolTool, analyzeTool].map((make) => make(options, codebase));
}

const definitionsIn = (sources: readonly Source[]): Placed[] =>
  sources.flatMap(({ path, definitions }) => definitions.map((definition) => ({ ...definition, path })));

const located = ({ path, line }: { path: string; line: number }) => `${path}:${line}`;

function repoMapTool(options: WorkspaceOptions, codebase: Codebase): Tool {
  return workspaceTool(options, {
    name: "repo_map",
    description: "Outline the code in a folder or file: its most used functions and types.",
    input: v.object({ path: maybeText() }),
    effects: ["read"],
    async execute({ path }, bench) {
      const ranked = byImportance(await codebase(bench, path));
      const shown = new Map<string, Placed[]>();
      let room = bench.maxOutputChars;
      let count = 0;
      for (const definition of ranked) {
        room -= definition.signature.length + 10 + (shown.has(definition.path) ? 0 : definition.path.length);
        if (room < 0) break;
        getOrCreate(shown, definition.path, () => []).push(definition);
        count++;
      }
      const lines = [...shown.keys()]
        .sort()
        .flatMap((file) => [
          file,
          ...(shown.get(file) ?? [])
            .sort((a, b) => a.line - b.line)
            .map(
              ({ line, signature, name, fullName }) =>
                `${name === fullName ? " " : "   "}${line}: ${signature}`,
            ),
        ]);
      const pruned = `${counted(ranked.length - count, "less used definition")} left out.`;
      const more = count < ranked.length ? remark(bench.ctx, { pruned, hint: "Narrow the path." }) : "";
      return (lines.join("\n") || "No code in a known language.") + more;
    },
  });
}

/** A name counts by the other files that use it, shared among all that define it. A method's name says less. */
function byImportance(sources: readonly Source[]): Placed[] {
  const definitions = definitionsIn(sources).filter(({ isLocal }) => !isLocal);
  const [definers, users] = [new Map<string, number>(), new Map<string, number>()];
  const add = (counts: Map<string, number>, name: string) => counts.set(name, (counts.get(name) ?? 0) + 1);
  for (const { name } of definitions) add(definers, name);
  for (const source of sources) {
    const own = new Set(source.definitions.map(({ name }) => name));
    for (const name of source.uses.keys()) if (!own.has(name)) add(users, name);
  }
  const weightOf = ({ name, fullName }: Placed) =>
    ((users.get(name) ?? 0) / (definers.get(name) ?? 1)) *
    (name === fullName ? 1 : 0.1) *
    (/[A-Z_]/.test(name) ? 1 : 0.2);
  return definitions.sort((a, b) => weightOf(b) - weightOf(a));
}

function findSymbolTool(options: WorkspaceOptions, codebase: Codebase): Tool {
  return workspaceTool(options, {
    name: "find_symbol",
    description: "Find where a function or type is defined and used. depth 2 to 4 adds what uses its users.",
    input: v.object({ name: v.string(), depth: v.optional(whole()) }),
    effects: ["read"],
    async execute({ name, depth = 1 }, bench) {
      const sources = await codebase(bench);
      const all = definitionsIn(sources);
      const found = all.filter((definition) => definition.name === name || definition.fullName === name);
      const bare = found[0]?.name ?? name;
      if (!found.length && !sources.some(({ uses }) => uses.has(name))) {
        const wanted = name.slice(0, 100).toLowerCase();
        const near = [...new Set(all.map((definition) => definition.name))].map(
          (other) => [other, unlikeness(other.toLowerCase(), wanted)] as const,
        );
        const nearest = near
          .sort((a, b) => a[1] - b[1])
          .slice(0, 3)
          .map(([other]) => other);
        throw new VictorError(
          "symbol_not_found",
          `Nothing is called "${name}". Nearest names: ${nearest.join(", ") || "none"}`,
        );
      }

      const lines = found.map((definition) => `Defined at ${located(definition)}: ${definition.signature}`);
      const seen = new Set([bare]);
      for (let level = 1, names = [bare]; level <= Math.min(Math.max(depth, 1), MAX_DEPTH); level++) {
        const uses = names.flatMap((used) =>
          sources.flatMap(({ path, uses }) => (uses.get(used) ?? []).map((use) => ({ ...use, path, used }))),
        );
        for (const use of uses)
          lines.push(
            `${level > 1 ? `Through ${use.used}` : "Used"} at ${located(use)}${use.within ? ` in ${use.within.fullName}` : ""}`,
          );
        names = uses.flatMap(({ within }) =>
          within && !seen.has(within.name) && seen.add(within.name) ? within.name : [],
        );
      }
      return fitted([...new Set(lines)].join("\n"), bench, "Use search with a path.");
    },
  });
}

const REPORTS = {
  complexity(sources: readonly Source[]): string[] {
    const functions = definitionsIn(sources).filter(({ kind }) => kind === "function");
    const mean = functions.reduce((sum, { complexity }) => sum + complexity, 0) / (functions.length || 1);
    const worst = functions.sort((a, b) => b.complexity - a.complexity).slice(0, WORST_SHOWN);
    return [
      `${counted(functions.length, "function")}, with a mean cyclomatic complexity of ${mean.toFixed(1)}. The highest:`,
      ...worst.map(
        (found) =>
          `${found.complexity} ${found.fullName} at ${located(found)}, ${counted(found.endLine - found.line + 1, "line")}`,
      ),
    ];
  },
  docs(sources: readonly Source[]): string[] {
    const wanted = definitionsIn(sources).filter(
      ({ kind, isLocal, name }) => kind !== "value" && !isLocal && !name.startsWith("_"),
    );
    const bare = wanted.filter(({ isDocumented }) => !isDocumented);
    return [
      `${wanted.length - bare.length} of ${wanted.length} functions and types are documented.`,
      ...bare.map((found) => `Not: ${found.fullName} at ${located(found)}`),
    ];
  },
  syntax(sources: readonly Source[]): string[] {
    const broken = sources.filter(({ hasSyntaxError }) => hasSyntaxError);
    return [
      `${sources.length - broken.length} of ${sources.length} files parse.`,
      ...broken.map(({ path }) => `Not: ${path}`),
    ];
  },
};

function analyzeTool(options: WorkspaceOptions, codebase: Codebase): Tool {
  return workspaceTool(options, {
    name: "analyze_code",
    description: "Report the most complex functions, what lacks docs, or files with syntax errors.",
    input: v.object({ report: v.picklist(["complexity", "docs", "syntax"]), path: maybeText() }),
    effects: ["read"],
    execute: async ({ report, path }, bench) =>
      fitted(REPORTS[report](await codebase(bench, path)).join("\n"), bench, "Narrow the path."),
  });
}
