import { untilAborted, withAbort } from "../../../core/async.js";
import {
  checkCounts,
  type ErrorCode,
  invalidArgument,
  messageOf,
  VictorError,
  type VictorErrorOptions,
} from "../../../core/errors.js";
import { tryParseJson } from "../../../core/json.js";
import { every, stopwatch } from "../../../core/time.js";
import type { ConnectionOptions, Vendor } from "../options.js";
import { incompleteReply, JsonLines, replyTooLarge } from "./json-lines.js";
import { patientFetch } from "./patient-fetch.js";
import { type ErrorBody, readRefusal, retryAfterMs } from "./refusal.js";

export const IDLE_TIMEOUT_MS = 600_000;
const MAX_BODY_LENGTH = 256e6;
const MAX_ERROR_LENGTH = 16e3;
const SHORTEST_SECRET = 5;

type Listener<T> = (object: T) => ErrorBody | undefined | void;

/**
 * Makes one request, a POST if it has a body, and passes on each JSON object of the answer. `onObject` returns
 * the failure that an object reports in a form of its own.
 * Resolves with whether the answer ended in `[DONE]`.
 */
export type Endpoint = <T>(
  body: string | undefined,
  signal: AbortSignal | undefined,
  onObject: Listener<T>,
) => Promise<boolean>;

/** `baseURL` with `path` appended. It may already end in that path, and it keeps its query. */
export function urlOf(baseURL: string | undefined, path: string): URL {
  if (!/^\s*https?:\/\/[^/@]+(?:\/|$)/i.test(baseURL ?? "") || !URL.canParse(baseURL as string)) {
    throw invalidArgument(
      "baseURL must be like http://127.0.0.1:8080/v1. Put credentials in apiKey or headers.",
    );
  }
  const url = new URL(baseURL as string);
  url.pathname = url.pathname.replace(/\/+$/, "").replace(path, "") + path;
  return url;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127[.\d]+|\[::1\])$/.test(hostname);
}

/** A `whole` answer must be complete within `idleTimeoutMs`. A model's `stream` has its deadline in the core. */
export function endpoint(
  vendor: Vendor,
  url: URL,
  options: ConnectionOptions,
  kind: "stream" | "whole" = "stream",
): Endpoint {
  const { apiKey, idleTimeoutMs = IDLE_TIMEOUT_MS, fetch: send = patientFetch } = options;
  checkCounts(1, { idleTimeoutMs });
  const credentials: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey.trim()}` } : {};
  for (const [name, value] of Object.entries(options.headers ?? {})) credentials[name.toLowerCase()] = value;

  /** Servers echo keys, and so does `fetch` when it refuses a header. */
  const redact = (text: string) =>
    [...Object.values(credentials), ...url.searchParams.values()]
      .flatMap((value) => String(value).split(/\s/))
      .reduce((rest, word) => (word.length < SHORTEST_SECRET ? rest : rest.replaceAll(word, "***")), text);
  const failure = (code: ErrorCode, what: string, advice: string, details: VictorErrorOptions) => {
    const said = redact(what).slice(0, 500).trim().replace(/\.$/, "");
    return new VictorError(code, `${url.origin}${url.pathname} ${said}. ${advice}`.trim(), details);
  };
  const refused = (body: ErrorBody | string, { status, headers }: Response) => {
    const { code, said, advice, ...retry } = readRefusal(body, status, vendor);
    return failure(code, `answered ${status}: ${said}`, advice, {
      retryAfterMs: retryAfterMs(headers),
      ...retry,
    });
  };

  const request = async <T>(body: string | undefined, controller: AbortController, onObject: Listener<T>) => {
    const { signal } = controller;
    let waited = stopwatch();
    const stopWatching = every(Math.min(idleTimeoutMs / 4, 10_000), () => {
      if (waited() < idleTimeoutMs) return;
      const what = `${kind === "stream" ? "sent nothing for" : "gave no whole answer in"} ${idleTimeoutMs} ms`;
      controller.abort(failure("timeout", what, "If it is slow, raise idleTimeoutMs.", { retryable: true }));
    });

    let response: Response | undefined;
    let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
    const exchange = async () => {
      const headers = body ? { "content-type": "application/json", ...credentials } : credentials;
      // A redirect would take the prompt to a host that nobody chose, from a local server too.
      const answer = await send(url.href, {
        method: body ? "POST" : "GET",
        headers,
        body,
        signal,
        redirect: "manual",
      });
      response = answer;
      reader = answer.body?.getReader();
      const isReply = answer.ok && !answer.headers.get("content-type")?.includes("html");
      const lines = new JsonLines((object: ErrorBody & { object?: string }) => {
        const reported = object.error || object.object === "error" ? object : onObject(object as T);
        if (reported) throw refused(reported, answer);
      });
      const decoder = new TextDecoder();
      let errorText = "";
      let length = 0;
      while (reader && !lines.isDone && errorText.length < MAX_ERROR_LENGTH) {
        const { value } = await reader.read();
        signal.throwIfAborted();
        if (!value) break;
        if (kind === "stream") waited = stopwatch();
        length += value.length;
        if (length > MAX_BODY_LENGTH) throw replyTooLarge();
        const text = decoder.decode(value, { stream: true });
        if (isReply) lines.push(text);
        else errorText += text;
      }
      if (!isReply) throw refused((tryParseJson(errorText) as ErrorBody) ?? errorText, answer);
      lines.end();
      return lines.isDone;
    };

    try {
      return await untilAborted(exchange(), signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof VictorError) throw error;
      const reason = messageOf((error as Error).cause ?? error) || messageOf(error);
      if (response) throw incompleteReply(redact(reason));
      // The error itself is left out, because it can hold the URL or a header.
      const advice = vendor.whenDown ?? "Check that the server is running, and allows CORS for a browser.";
      throw failure("server_unreachable", `cannot be reached: ${reason}`, advice, { retryable: true });
    } finally {
      stopWatching();
      reader?.cancel().catch(() => {});
    }
  };
  return (body, signal, onObject) => withAbort([signal], (controller) => request(body, controller, onObject));
}

/** Makes a request that is answered with one object. It gives nothing if the answer held none. */
export async function answerFrom(
  request: Endpoint,
  body: object | undefined,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  let answer: unknown;
  await request(JSON.stringify(body), signal, (object) => {
    answer = object;
  });
  return answer;
}
