import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import type { Shell } from "../../../src/core/ports/shell.js";
import type {
  LanguageServer,
  QuickJsLoader,
  ToolboxOptions,
  TreeSitterLoader,
} from "../../../src/tools/index.js";
import { localFiles } from "../files.js";
import { hasSandbox } from "../sandbox/sandbox.js";
import { programFolders } from "../sandbox/view.js";
import { type LocalShellOptions, localShell, sandboxOf } from "../shell.js";
import { chromiumAt } from "./chromium.js";
import { sqliteFiles } from "./sqlite.js";

const BROWSERS = ["chromium", "chromium-browser", "google-chrome"];
const CHROME_ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

const TYPESCRIPT = {
  languages: {
    ts: "typescript",
    mts: "typescript",
    cts: "typescript",
    tsx: "typescriptreact",
    js: "javascript",
    mjs: "javascript",
    cjs: "javascript",
    jsx: "javascriptreact",
  },
  // Its second, quicker server knows only the open file, and would rename in that one alone.
  initializationOptions: { disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } },
};
const SERVERS: readonly LanguageServer[] = [
  { command: ["typescript-language-server", "--stdio"], ...TYPESCRIPT },
  { command: ["pyright-langserver", "--stdio"], languages: { py: "python" } },
  { command: ["gopls"], languages: { go: "go" } },
];

/**
 * Returns the options that a preset needs to work on a folder of this machine: its files, a shell, and
 * optional helpers that are installed, such as language servers and a browser. The shell is sandboxed where
 * this machine can do that, unless `sandbox` says otherwise.
 */
export function localWorkspace(
  root: string,
  options: LocalShellOptions = {},
): ToolboxOptions & { shell: Shell } {
  sandboxOf("localWorkspace()", options);
  const files = localFiles(root);
  const shell = localShell(root, { ...options, sandbox: options.sandbox ?? hasSandbox(resolve(root)) });
  const folders = [join(shell.root as string, "node_modules", ".bin"), ...programFolders()];
  const browser = [...BROWSERS.map((name) => programIn(programFolders(), name)), CHROME_ON_MACOS].find(
    (path) => path && existsSync(path),
  );
  const grammars = installed("@vscode/tree-sitter-wasm");
  return {
    files,
    shell,
    quickjs,
    database: sqliteFiles(shell),
    treeSitter: grammars ? treeSitterAt(grammars) : undefined,
    browser: browser && installed("playwright-core") ? chromiumAt(browser) : undefined,
    languageServers: SERVERS.flatMap(({ command: [name = "", ...args], ...server }) => {
      const program = programIn(folders, name);
      return program ? { ...server, command: [program, ...args] } : [];
    }),
  };
}

export function programIn(folders: readonly string[], name: string): string | undefined {
  return folders
    .map((folder) => join(folder, process.platform === "win32" ? `${name}.exe` : name))
    .find((path) => existsSync(path));
}

function installed(name: string): string | undefined {
  try {
    return createRequire(import.meta.url).resolve(name);
  } catch {
    return undefined;
  }
}

const treeSitterAt =
  (entry: string): TreeSitterLoader =>
  async () => {
    const { Parser, Language } = createRequire(import.meta.url)(entry);
    return { Parser, Language, locate: (file) => join(dirname(entry), file) };
  };

const quickjs: QuickJsLoader = async (wasmMemory) => {
  const { newQuickJSWASMModuleFromVariant, newVariant } = await import("quickjs-emscripten-core");
  const { default: variant } = await import("@jitl/quickjs-wasmfile-release-sync");
  return newQuickJSWASMModuleFromVariant(newVariant(variant as never, { wasmMemory })) as never;
};
