// The engine on which the `victor` command runs its embedder. The command installs one if it finds none.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../../src/core/errors.js";
import { checkChoice } from "../../../src/core/options.js";
import { ENGINE_VERSION, type Engine, importWasm, wasmEngine } from "../../../src/embeddings/onnx/engine.js";
import { nativeEngine } from "../embeddings/native-engine.js";
import { victorHome } from "../home.js";
import { installPackages } from "../install.js";
import { isOffline } from "../offline.js";
import { shownProgress } from "./progress.js";
import { stopSignal } from "./signals.js";

const VARIABLE = "VICTOR_EMBEDDING_ENGINE";
const PLATFORM = `${process.platform}-${process.arch}`;
const NATIVE_PLATFORMS = ["darwin-arm64", "linux-arm64", "linux-x64", "win32-arm64", "win32-x64"];

const nativeFolder = () => join(victorHome(), "engine", `onnxruntime-node-${ENGINE_VERSION}-${PLATFORM}`);
const wasmFolder = () => join(victorHome(), "engine", `onnxruntime-web-${ENGINE_VERSION}`);
const isInstalled = (folder: string) => existsSync(join(folder, "node_modules"));

function forcedEngine(): string | undefined {
  const name = process.env[VARIABLE]?.trim().toLowerCase() || undefined;
  checkChoice(VARIABLE, name, ["native", "wasm"]);
  return name;
}

/** @internal The application's own copy of an engine, or else the command's. */
export function commandEngine(): Promise<Engine> {
  return nativeOrWasm(
    async () => foundNative() ?? homeNative(),
    async () => wasmEngine(await importWasm().catch(homeWasm), {}),
  );
}

/** Puts the best engine for this machine in the home, whatever the application has. Returns its folder. */
export function installEmbeddingEngine(): Promise<string> {
  return nativeOrWasm(
    () => homeNative().then(nativeFolder),
    () => homeWasm().then(wasmFolder),
  );
}

/** Says which engine the command would use, and installs nothing. */
export async function describeEmbeddingEngine(): Promise<string> {
  const forced = forcedEngine();
  if (forced !== "wasm" && (foundNative() ?? foundNative(join(nativeFolder(), "package.json"))))
    return "native engine (onnxruntime-node)";
  const hasWasm = isInstalled(wasmFolder()) || (await importWasm().catch(() => undefined));
  if (forced !== "native" && hasWasm) return "WebAssembly engine (onnxruntime-web)";
  return "engine not installed; victor index gets it";
}

async function nativeOrWasm<T>(native: () => Promise<T>, wasm: () => Promise<T>): Promise<T> {
  const forced = forcedEngine();
  if (forced === "native") return native();
  if (forced === "wasm" || !NATIVE_PLATFORMS.includes(PLATFORM)) return wasm();
  return native().catch((error) => {
    stopSignal().throwIfAborted();
    const [reason] = messageOf(error).split("\n");
    const notice = `Using the slower WebAssembly engine, which ${VARIABLE}=wasm selects at once. ${reason}`;
    if (!isOffline()) shownProgress().onNotice?.(notice);
    return wasm();
  });
}

function foundNative(from?: string): Engine | undefined {
  try {
    return nativeEngine({}, from);
  } catch {
    return undefined;
  }
}

async function homeNative(): Promise<Engine> {
  const folder = nativeFolder();
  if (!isInstalled(folder)) {
    // With no network, npm's retries would hold up a home that has the other engine for over a minute.
    await install(folder, "onnxruntime-node", "under 90 MB", "--fetch-retries=0");
    await removeOtherPlatforms(join(folder, "node_modules/onnxruntime-node/bin/napi-v6"));
  }
  return nativeEngine({}, join(folder, "package.json"));
}

async function homeWasm(): Promise<Engine["runtime"]> {
  await install(wasmFolder(), "onnxruntime-web", "145 MB");
  return import(
    pathToFileURL(join(wasmFolder(), "node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs")).href
  );
}

function install(folder: string, name: string, size: string, ...flags: string[]): Promise<void> {
  return installPackages(
    folder,
    ["install", "--ignore-scripts", ...flags, `${name}@${ENGINE_VERSION}`],
    `Installing the embedding engine (${name}, ${size}) in ${folder}.`,
    shownProgress(),
  );
}

/** The package has the binaries of all five platforms, which come to 300 MB. */
async function removeOtherPlatforms(binaries: string): Promise<void> {
  for (const platform of NATIVE_PLATFORMS.filter((other) => other !== PLATFORM))
    await rm(join(binaries, ...platform.split("-")), { recursive: true, force: true });
}
