import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { env } from "node:process";
import { isMainThread } from "node:worker_threads";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import {
  ENGINE_VERSION,
  type Engine,
  type EngineSettings,
  threadsFor,
} from "../../../src/embeddings/onnx/engine.js";

const PACKAGE = "onnxruntime-node";
/** Without this variable, the engine sends Microsoft an id of the machine and reports of its use. */
const NO_TELEMETRY = "ORT_DISABLE_TELEMETRY";

export const INSTALL_NATIVE = `npm install --ignore-scripts ${PACKAGE}@${ENGINE_VERSION}`;

type Permission = { name: "env"; variable: string } | { name: "ffi"; path: string };
type WithDeno = { Deno?: { permissions: { querySync(permission: Permission): { state: string } } } };

/**
 * @internal Loads onnxruntime-node as the file `from` would find it, or throws why it cannot be used.
 * No import names the package, so no bundler tries to include its binaries.
 */
export function nativeEngine(settings: EngineSettings, from: string = import.meta.url): Engine {
  checkAllowed({ name: "env", variable: NO_TELEMETRY });
  const require = createRequire(from);
  const manifest = findManifest(require);
  checkAllowed({ name: "ffi", path: dirname(manifest) });
  // Transformers.js brings an older one, which cannot read every model.
  const { version } = require(manifest);
  if (version.localeCompare(ENGINE_VERSION, "en", { numeric: true }) < 0)
    throw new VictorError("missing_dependency", `${PACKAGE} ${version} is too old. Run "${INSTALL_NATIVE}".`);
  switchOffTelemetry();

  // The engine's own count would be the host's cores, also in a container that may use two of them.
  const { threads = threadsFor(availableParallelism()) } = settings;
  try {
    return {
      engine: "native",
      threads,
      runtime: require(PACKAGE),
      sessionOptions: { intraOpNumThreads: threads },
    };
  } catch (cause) {
    throw new VictorError("engine_failed", `${PACKAGE} does not load here: ${messageOf(cause)}.`, { cause });
  }
}

function findManifest(require: NodeJS.Require): string {
  try {
    return require.resolve(`${PACKAGE}/package.json`);
  } catch (cause) {
    throw new VictorError("missing_dependency", `Install the native engine with "${INSTALL_NATIVE}".`, {
      cause,
    });
  }
}

/** Asks first, since Deno would stop at a prompt for a permission that the other engine does not need. */
function checkAllowed(permission: Permission): void {
  const { Deno } = globalThis as WithDeno;
  if (!Deno || Deno.permissions.querySync(permission).state === "granted") return;
  throw new VictorError(
    "permission_denied",
    `On Deno, the native engine needs --allow-env=${NO_TELEMETRY} --allow-ffi=node_modules.`,
  );
}

function switchOffTelemetry(): void {
  if (env[NO_TELEMETRY] === "1") return;
  // A worker thread has a copy of the environment, which native code does not see.
  if (!isMainThread) {
    throw new VictorError(
      "engine_failed",
      `In a worker thread, the native engine needs ${NO_TELEMETRY}=1 in the environment of the process.`,
    );
  }
  env[NO_TELEMETRY] = "1";
}
