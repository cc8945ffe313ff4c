// The engine's builds for a GPU, which the `victor` command adds to its own copy where the machine can use one.
import { existsSync, readdirSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../src/core/errors.js";
import { installPackages } from "../install.js";
import type { PullOptions } from "../models/index.js";
import { isOffline } from "../offline.js";
import { buildName, engineFolder, installArguments, loadEngine, startEngine } from "./engine.js";

const BUILDS = {
  cuda: { label: "CUDA", size: "570 MB", suffixes: ["cuda-ext", "cuda"] },
  vulkan: { label: "Vulkan", size: "80 MB", suffixes: ["vulkan"] },
};
type Gpu = keyof typeof BUILDS;

const packageIn = (folder: string, suffix: string) =>
  join(folder, "node_modules", `${buildName()}-${suffix}`);

/** Vulkan's library comes with many programs, so on Linux it is no sign of a GPU. The last file is WSL's. */
function mayHaveGpu(): boolean {
  if (process.arch !== "x64" || process.platform === "darwin") return false;
  const hasRenderer =
    existsSync("/dev/dri") && readdirSync("/dev/dri").some((name) => name.startsWith("renderD"));
  return process.platform === "win32" || hasRenderer || ["/dev/nvidia0", "/dev/dxg"].some(existsSync);
}

/** The CPU's build still works if this fails, so it only says why. */
export async function addGpuBuild(options: PullOptions): Promise<void> {
  if (
    !mayHaveGpu() ||
    isOffline() ||
    Object.keys(BUILDS).some((gpu) => existsSync(packageIn(engineFolder(), gpu)))
  )
    return;
  const [gpu] = await (await loadEngine()).getLlamaGpuTypes("supported");
  if (gpu !== "cuda" && gpu !== "vulkan") return;
  await installGpuBuild(gpu, options).catch((error) => {
    options.signal?.throwIfAborted();
    options.onNotice?.(`The model runs on the CPU. ${messageOf(error)}`);
  });
}

export async function installGpuBuild(gpu: Gpu, options: PullOptions): Promise<void> {
  const { label, size, suffixes } = BUILDS[gpu];
  const aside = `${engineFolder()}-${gpu}`;
  const notice = `Installing the engine's build for ${label} (about ${size}) in ${engineFolder()}.`;
  await installPackages(
    aside,
    installArguments(suffixes.map((suffix) => `${buildName()}-${suffix}`)),
    notice,
    options,
  );
  for (const suffix of suffixes)
    if (!existsSync(packageIn(engineFolder(), suffix)))
      await rename(packageIn(aside, suffix), packageIn(engineFolder(), suffix));
  await rm(aside, { recursive: true, force: true });
}

/** Starts the engine, to say what it would run a model on. */
export async function describeDevice(): Promise<string> {
  const llama = await startEngine(await loadEngine(), true, () => {});
  try {
    const devices = await llama.getGpuDeviceNames();
    return llama.gpu && devices.length ? `${devices.join(" and ")} (${llama.gpu})` : "the CPU";
  } finally {
    await llama.dispose();
  }
}
