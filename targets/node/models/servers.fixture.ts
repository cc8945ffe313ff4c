import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { availableParallelism, homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { sleep } from "../../../src/core/async.js";
import {
  DEFAULT_MODEL,
  DEFAULT_REVISION,
  DEFAULT_WEIGHTS,
} from "../../../src/embeddings/onnx/known-models.js";
import { freePort } from "../../suite/listen.fixture.js";
import { victorHome } from "../home.js";
import { readModelFile } from "./embedder-files.js";
import { pullModel } from "./index.js";

const CACHE = join(homedir(), ".cache", "victor-edge");
const START_TIMEOUT_MS = 120_000;

export const TEST_MODEL = "smollm2-360m";
/** It has tools in its own template. */
export const CALLING_MODEL = "granite-350m";
/** Templates with Hermes-style tools, which the test model's own template lacks. */
export const HERMES_JINJA = fileURLToPath(new URL("fixtures/hermes.jinja", import.meta.url));
const HERMES_GO = new URL("fixtures/hermes.gotmpl", import.meta.url);

export interface RealServer {
  /** The root, without `/v1`. */
  baseURL: string;
  stop(): Promise<void>;
}

/** Keeps what tests download out of `~/.victor`, where a small model would become the user's default. */
export function useTestHome() {
  process.env.VICTOR_HOME ||= join(CACHE, "home");
}

/** The path of a model's GGUF file, downloaded if need be. */
export async function modelFile(name = TEST_MODEL) {
  useTestHome();
  return (await pullModel(name, { onNotice: console.error })).path;
}

/** The folder of the default embedding model, downloaded if need be. */
export async function embedderFolder() {
  useTestHome();
  const source = { kind: "hub", repository: DEFAULT_MODEL, revision: DEFAULT_REVISION } as const;
  // The last two are for Transformers.js.
  for (const path of ["tokenizer.json", DEFAULT_WEIGHTS, "config.json", "tokenizer_config.json"])
    await readModelFile(source, path);
  return join(victorHome(), "models", DEFAULT_MODEL, DEFAULT_REVISION);
}

/** Starts `llama-server` on the loopback, by default on a free port. */
export async function startLlamaCpp({
  model = TEST_MODEL,
  contextWindow = 2048,
  args = [] as string[],
  port = 0,
} = {}) {
  const program = findProgram("LLAMA_SERVER", "llama.cpp", "llama-server");
  const file = await modelFile(model);
  port ||= await freePort();
  const settings = `--host 127.0.0.1 --port ${port} --offline -np 1 -c ${contextWindow} -t ${availableParallelism()}`;
  return serve(program, ["-m", file, ...settings.split(" "), ...args], process.env, port, "/health");
}

/** Starts Ollama with the test model twice: as `plain` with its own template, and as `native` with tools. */
export async function startOllama(): Promise<RealServer & { folder: string }> {
  const program = findProgram("OLLAMA", "ollama", "ollama");
  const [file, port] = [await modelFile(), await freePort()];
  const home = await mkdtemp(join(tmpdir(), "victor-ollama-"));
  const env = {
    ...process.env,
    HOME: home,
    OLLAMA_MODELS: home,
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_NO_CLOUD: "1",
  };
  const server = await serve(program, ["serve"], env, port, "/api/version");
  const stop = () => server.stop().then(() => rm(home, { recursive: true }));
  try {
    const templates = { plain: "", native: `TEMPLATE """${await readFile(HERMES_GO, "utf8")}"""` };
    for (const [name, template] of Object.entries(templates)) {
      await writeFile(join(home, "Modelfile"), `FROM "${file}"\n${template}\n`);
      await promisify(execFile)(program, ["create", name], { cwd: home, env });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...server, stop, folder: home };
}

function findProgram(variable: string, installedAs: string, name: string) {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(CACHE, installedAs, "bin")];
  const found = process.env[variable] || folders.map((folder) => join(folder, name)).find(existsSync);
  if (found) return found;
  throw new Error(
    `These tests need ${name}. Run scripts/install-servers.sh, put it on the PATH, or set ${variable}.`,
  );
}

async function serve(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  port: number,
  readyPath: string,
): Promise<RealServer> {
  const child = spawn(program, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-4000);
  });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const kill = () => child.kill();
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await exited;
  };

  const baseURL = `http://127.0.0.1:${port}`;
  const deadline = AbortSignal.timeout(START_TIMEOUT_MS);
  while (!deadline.aborted && child.exitCode === null && child.signalCode === null) {
    const response = await fetch(baseURL + readyPath, { signal: deadline }).catch(() => undefined);
    await response?.body?.cancel();
    if (response?.ok) return { baseURL, stop };
    await sleep(100);
  }
  await stop();
  throw new Error(`${program} did not start:\n${log}`);
}
