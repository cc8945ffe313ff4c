// Each program as a browser would download it: bundled, minified and gzipped, without zod.
import { builtinModules } from "node:module";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

export const subjects = ["agent-victor", "agent-ai-sdk", "agent-xsai", "graph-victor", "graph-langgraph"];

export async function measure(subject) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(`programs/${subject}.mjs`, import.meta.url))],
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
    platform: "browser",
    target: "es2022",
    legalComments: "none",
    external: ["zod", "node:*", ...builtinModules],
  });
  const [{ contents }] = outputFiles;
  return {
    "kB minified": contents.length / 1000,
    "kB gzipped": gzipSync(contents, { level: 9 }).length / 1000,
  };
}

export const targets = (sizes) => [
  ["agent, kB gzipped", sizes["agent-victor"]["kB gzipped"], "<=", 30],
  ["graph, kB gzipped", sizes["graph-victor"]["kB gzipped"], "<=", 10],
];
