import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { KNOWN_REPOSITORIES } from "./known-models.js";
import { unlessStalled } from "./stall.js";

const HUB = "https://huggingface.co";

export type Progress = (progress: { label: string; done: number; total: number }) => void;

/** The contents of an embedding model's files, for an `onnxEmbedder()` that is to download nothing. */
export interface ModelBytes {
  /** The .onnx file. */
  weights: Uint8Array;
  /** The tokenizer.json file. */
  tokenizer: Uint8Array;
}

/** Where a model's files are. */
export type Place =
  | { kind: "hub"; repository: string; revision: string }
  /** A URL, or on Node and Deno a path. */
  | { kind: "folder"; location: string };

export type Source = Place | { kind: "bytes"; bytes: ModelBytes };

export function sourceOf(model: string | URL | ModelBytes): Source {
  if (typeof model !== "string" && !(model instanceof URL)) {
    if (model?.weights?.length && model.tokenizer?.length) return { kind: "bytes", bytes: model };
    throw invalidArgument(
      "A model is a hub name, a folder, a URL, or { weights, tokenizer } as Uint8Arrays.",
    );
  }
  const text = `${model}`.trim();
  const [, repository, revision] = /^(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.-]*))?$/.exec(text) ?? [];
  if (!repository) return { kind: "folder", location: text };
  return {
    kind: "hub",
    repository,
    revision: revision ?? KNOWN_REPOSITORIES[repository]?.revision ?? "main",
  };
}

/** The same for a model wherever it is kept, so that an index made from the hub's copy opens with a local one. */
export function nameOf(source: Source): string | undefined {
  if (source.kind === "bytes") return undefined;
  const place = source.kind === "hub" ? source.repository : source.location.replace(/[?#].*/, "");
  return place.split(/[/\\]/).findLast(Boolean);
}

export function urlOf(source: Place, path: string): string {
  if (source.kind === "hub") return `${HUB}/${source.repository}/resolve/${source.revision}/${path}`;
  return source.location.replace(/\/?(\?|$)/, `/${path}$1`);
}

/** Downloads a file whole, with progress. */
export async function fetchBytes(
  url: string,
  signal?: AbortSignal,
  onProgress?: Progress,
): Promise<Uint8Array<ArrayBuffer>> {
  const label = url.replace(/\?.*/, "");
  const download = async (signal: AbortSignal, report: (bytes: number) => void) => {
    const response = await fetch(url, { signal });
    // A single-page site answers every path with its page.
    if (!response.ok || response.headers.get("content-type")?.includes("html")) {
      await response.body?.cancel();
      throw new VictorError(
        "model_not_found",
        `There is no model file at ${label} (HTTP ${response.status}). Check the model's name or folder.`,
      );
    }
    const total = Number(response.headers.get("content-length"));
    let done = 0;
    const counting = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        done += chunk.length;
        report(done);
        onProgress?.({ label, done, total: Math.max(total, done) });
        controller.enqueue(chunk);
      },
    });
    return new Uint8Array(await new Response(response.body?.pipeThrough(counting)).arrayBuffer());
  };
  try {
    return await unlessStalled(signal, download);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof VictorError) throw error;
    const reason = messageOf(error).replaceAll(url, "it");
    throw new VictorError(
      "download_failed",
      `Cannot download ${label} (${reason}). Check the network, or keep the model's files beside your own.`,
      { retryable: true },
    );
  }
}
