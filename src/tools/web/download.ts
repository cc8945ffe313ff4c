import { fetchAt } from "#network";
import { untilAborted, withTimeLimit } from "../../core/async.js";
import { messageOf, VictorError } from "../../core/errors.js";
import { checkedAddresses, type WebOptions, webUrl } from "./guard.js";

export const MAX_BODY_MB = 5;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const LONGEST_MS = 30_000;
const TEXT_TYPES = /^$|^text\/|[/+](?:json|xml|yaml|javascript|x-ndjson)$/;

export interface WebRequest {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface Download {
  /** After redirects. */
  url: string;
  status: number;
  /** The media type, without its parameters. */
  type: string;
  /** Absent for a type that is not text. */
  text?: string;
  isCut: boolean;
}

/** Runs `work` within the web tools' time limit, and words whatever goes wrong with the network. */
export function timely<T>(
  { timeoutMs = LONGEST_MS }: WebOptions,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limitMs = Math.min(timeoutMs, LONGEST_MS);
  const late = () => new VictorError("timeout", `There was no whole answer in ${limitMs / 1000} s.`);
  return withTimeLimit(limitMs, late, outer, async (signal) => {
    try {
      return await untilAborted(work(signal), signal);
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof VictorError) throw cause;
      throw new VictorError(
        "fetch_failed",
        `The request failed: ${messageOf((cause as Error).cause ?? cause)}`,
        { cause },
      );
    }
  });
}

/** Makes a model's request. The address of each redirect is checked as the first one is. */
export function download(request: WebRequest, options: WebOptions, outer: AbortSignal): Promise<Download> {
  return timely(options, outer, async (signal) => {
    let { method = "GET", headers, body } = request;
    let url = webUrl(request.url);
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const addresses = await checkedAddresses(url, options);
      const init = {
        method,
        headers: { "user-agent": "victor-edge", ...headers },
        body,
        signal,
        redirect: "manual",
      } as const;
      const response = await (options.fetch?.call(undefined, url.href, init) ??
        fetchAt(addresses, url, init));
      if (response.type === "opaqueredirect")
        throw new VictorError("fetch_failed", "The page redirects, and a browser does not say where to.");
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location) return { url: url.href, status: response.status, ...(await bodyOf(response)) };

      await response.body?.cancel();
      const next = webUrl(location, url);
      if (next.origin !== url.origin) headers = undefined;
      if (response.status < 307 && method !== "HEAD") [method, body] = ["GET", undefined];
      url = next;
    }
    throw new VictorError("fetch_failed", `The address redirects more than ${MAX_REDIRECTS} times.`);
  });
}

export async function bodyOf(response: Response): Promise<Pick<Download, "type" | "text" | "isCut">> {
  const header = response.headers.get("content-type")?.toLowerCase() ?? "";
  const type = header.replace(/;.*/, "").trim();
  const reader = response.body?.getReader();
  try {
    if (!TEXT_TYPES.test(type)) return { type, isCut: false };
    const decoder = new TextDecoder(/charset="?([\w-]+)/.exec(header)?.[1]);
    let [text, room] = ["", MAX_BODY_MB * 1e6];
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      text += decoder.decode(piece.value.subarray(0, room), { stream: true });
      room -= piece.value.length;
      if (room < 0) return { type, text, isCut: true };
    }
    return { type, text: text + decoder.decode(), isCut: false };
  } finally {
    await reader?.cancel().catch(() => {});
  }
}
