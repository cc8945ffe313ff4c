import { messageOf, VictorError } from "../../../src/core/errors.js";
import { checkOnline } from "../offline.js";
import type { HubFile, PinnedFile } from "./catalogue.js";

const MAX_REDIRECTS = 5;

export function urlOf({ repository, revision, path }: HubFile): URL {
  const endpoint = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const parts = [...repository.split("/"), "resolve", revision, ...path.split("/")];
  const url = `${endpoint}/${parts.map(encodeURIComponent).join("/")}`;
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new VictorError(
    "invalid_argument",
    "HF_ENDPOINT must be a URL that starts with http:// or https://.",
  );
}

/** A failure of the connection, which another attempt may get past. */
export function connectionFailed(url: URL, error: unknown): VictorError {
  const reason = messageOf((error as Error | undefined)?.cause ?? error);
  return new VictorError(
    "download_failed",
    `Downloading ${url.origin}${url.pathname} failed: ${reason}. Check the network and try again; what arrived is kept. With no network, name a GGUF file.`,
    { cause: error, retryable: true },
  );
}

/** Sends the user's token, which `fetch` drops when it is redirected to another host. */
export async function askHub(url: URL, init: RequestInit): Promise<Response> {
  checkOnline(url.pathname.replace(/^\/|\/resolve\/[^/]+/g, ""));
  const headers = new Headers(init.headers);
  headers.set("accept-encoding", "identity");
  const token = process.env.HF_TOKEN?.trim();
  if (token && !/^[\x21-\x7e]+$/.test(token)) {
    throw new VictorError("invalid_argument", "HF_TOKEN has characters that no token has. Copy it again.");
  }
  if (token) headers.set("authorization", `Bearer ${token}`);

  const response = await fetch(url, { ...init, headers }).catch((error: unknown) => {
    throw connectionFailed(url, error);
  });
  const { status } = response;
  if (status < 400) return response;
  await response.body?.cancel();
  if (status >= 500 || status === 429 || status === 408) throw connectionFailed(url, `HTTP ${status}`);
  throw new VictorError(
    "download_refused",
    `The hub refused ${url.origin}${url.pathname} (HTTP ${status}). Check the name, and set HF_TOKEN if the model is private or gated.`,
  );
}

/** Asks the hub for a file's size and checksum. Its own answer has them, and that of its CDN does not. */
export async function pin(file: HubFile, signal: AbortSignal): Promise<PinnedFile> {
  let url = urlOf(file);
  for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
    const { headers } = await askHub(url, { method: "HEAD", redirect: "manual", signal });
    const sha256 = /\b[0-9a-f]{64}\b/.exec(headers.get("x-linked-etag") ?? headers.get("etag") ?? "")?.[0];
    const size = Number(headers.get("x-linked-size") ?? headers.get("content-length"));
    if (sha256 && size > 0) return { ...file, size, sha256 };
    // A repository that was renamed redirects within the hub.
    const next = new URL(headers.get("location") ?? url, url);
    if (next.href === url.href || next.origin !== url.origin) break;
    url = next;
  }
  throw new VictorError(
    "download_refused",
    `The hub gives no checksum for ${file.repository}/${file.path}. Download it yourself, and name the file.`,
  );
}
