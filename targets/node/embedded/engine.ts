import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { asVictorError, VictorError } from "../../../src/core/errors.js";
import { victorHome } from "../home.js";
import type { Engine, Llama } from "./engine-types.js";

const ENGINE = "node-llama-cpp";
const VERSION = "3.21.1";

/** The engine's builds for each platform, without those for CUDA and Vulkan, which are most of its size. */
const BUILDS: Record<string, string> = {
  "darwin-arm64": "mac-arm64-metal",
  "darwin-x64": "mac-x64",
  "linux-arm": "linux-armv7l",
  "win32-arm64": "win-arm64",
  "win32-x64": "win-x64",
};

/** The package of the engine's build for this machine's CPU. */
export function buildName(): string {
  const platform = `${process.platform}-${process.arch}`;
  return `@${ENGINE}/${BUILDS[platform] ?? platform}`;
}

/** The arguments of the npm command that installs these packages alone, by default the engine for this machine. */
export function installArguments(packages = [ENGINE, buildName()]): string[] {
  return ["install", "--omit=optional", "--ignore-scripts", ...packages.map((name) => `${name}@${VERSION}`)];
}

/** Where the `victor` command keeps its copy. */
export function engineFolder(): string {
  return join(victorHome(), "engine", `${VERSION}-${process.platform}-${process.arch}`);
}

/** The engine's entry file: the application's own copy, or else that of the `victor` command. */
export function findEngine(): string | undefined {
  for (const from of [import.meta.url, join(engineFolder(), "package.json")]) {
    try {
      return createRequire(from).resolve(ENGINE);
    } catch {
      // It is not installed there.
    }
  }
  return undefined;
}

export async function loadEngine(): Promise<Engine> {
  const entry = findEngine();
  if (!entry) {
    throw new VictorError(
      "missing_dependency",
      `The embedded model needs its engine. Install it with "npm install ${ENGINE}@${VERSION}", or without CUDA and Vulkan (83 MB) with "npm ${installArguments().join(" ")}".`,
    );
  }
  // The engine tries its build in a fork, which inherits these flags, and no fork starts with this one.
  process.execArgv = process.execArgv.filter(
    (flag, index, flags) => !flag.startsWith("--input-type") && flags[index - 1] !== "--input-type",
  );
  try {
    return await import(pathToFileURL(entry).href);
  } catch (error) {
    throw asVictorError(error, "engine_failed", `Loading ${entry}`);
  }
}

/** `onError` is given what llama.cpp would print. */
export function startEngine(
  engine: Engine,
  mayUseGpu: boolean,
  onError: (message: string) => void,
): Promise<Llama> {
  return engine.getLlama({
    build: "never",
    progressLogs: false,
    gpu: mayUseGpu ? "auto" : false,
    logLevel: "error",
    logger: (_, message) => onError(message),
  });
}
