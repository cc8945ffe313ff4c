import type { Wllama } from "@wllama/wllama/esm/wllama.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { unlessStalled } from "../../../src/embeddings/onnx/stall.js";
import { opfsRoot } from "../opfs.js";
import { isQuotaError } from "../storage.js";
import type { EmbeddedOptions } from "./options.js";

type Download = Awaited<ReturnType<Wllama["modelManager"]["getModelOrDownload"]>>;

const INSTALL = "npm install @wllama/wllama@3.8.1";

/** Starts wllama on a model, which it keeps in the origin private file system under its URL. */
export async function loadEngine(
  url: string,
  options: EmbeddedOptions,
  signal?: AbortSignal,
): Promise<{ engine: Wllama; file: Blob }> {
  await opfsRoot("a model on a server");
  // The package's own "main" names a file that it does not have, and the types of this one do not resolve.
  const exported: unknown = await import("@wllama/wllama/esm/index.js").catch((cause) => {
    const message = `The embedded model needs its engine. Install it with "${INSTALL}".`;
    throw new VictorError("missing_dependency", message, { cause });
  });
  const { Wllama: Engine } = exported as { Wllama: typeof Wllama };
  const wasmURL = new URL(options.wasmURL, location.href).href;
  // The engine comes first, so that nobody downloads a model that cannot run.
  await checkEngineFile(wasmURL, signal);
  const logger = { ...console, debug() {}, log() {} };
  const engine = new Engine({ default: wasmURL }, { logger, suppressNativeLog: true });
  // In some browsers it would otherwise fetch another build of itself from a public CDN.
  engine.setCompat(null);

  const source = new URL(url, location.href);
  const label = source.origin + source.pathname;
  // Two tabs would otherwise write one file.
  const model = await navigator.locks
    .request(`victor-edge/models/${source}`, { signal }, () =>
      unlessStalled<Download>(signal, (signal, report) =>
        engine.modelManager.getModelOrDownload(
          { url: source.href },
          {
            signal,
            progressCallback: ({ loaded, total }: { loaded: number; total: number }) => {
              report(loaded);
              options.onProgress?.({ label, done: loaded, total });
            },
          },
        ),
      ),
    )
    .catch((cause) => {
      signal?.throwIfAborted();
      const advice = isQuotaError(cause)
        ? "This site's storage quota is used up: free disk space, or choose a smaller model."
        : "Check the URL, and that its server allows this page (CORS).";
      const reason = messageOf(cause).replaceAll(source.href, "it");
      throw new VictorError("download_failed", `Cannot download ${label}. ${advice} (${reason})`);
    });

  try {
    const [file] = await model.open();
    if (!file || (await file.slice(0, 4).text()) !== "GGUF") {
      await model.remove();
      throw new VictorError("engine_failed", `${label} is not a GGUF file. Check the URL.`);
    }
    await engine.loadModel(model, {
      n_ctx: options.contextWindow,
      n_threads: options.threads,
      n_parallel: 1, // so that each request starts from the cache of the one before
      chat_template: "chatml", // we render the prompts, and it would refuse a template that it cannot read
    });
    // It does not throw for a model that it could not load.
    if (!Object.keys(engine.getModelMetadata().meta).length) throw new Error("llama.cpp refused it");
    return { engine, file };
  } catch (cause) {
    await engine.exit().catch(() => {}); // the first failure is the one to report
    if (cause instanceof VictorError) throw cause;
    const advice = "It may be damaged, or too large for this device.";
    throw new VictorError("engine_failed", `${label} did not load. ${advice} (${messageOf(cause)})`, {
      cause,
    });
  }
}

async function checkEngineFile(url: string, signal: AbortSignal | undefined): Promise<void> {
  const response = await unlessStalled(signal, (signal) => fetch(url, { method: "HEAD", signal })).catch(() =>
    signal?.throwIfAborted(),
  );
  if (response?.ok && !response.headers.get("content-type")?.includes("html")) return;
  throw new VictorError(
    "engine_failed",
    `There is no engine at ${url}. Serve wllama.wasm there, or change wasmURL.`,
  );
}
