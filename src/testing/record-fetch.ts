import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import { checkOptions } from "../core/options.js";
import {
  type Exchange,
  inspect,
  type RecordedRequest,
  type Recording,
  redacted,
  SECRET_NAME,
} from "./recording.js";

/** These describe the bytes on the wire, and a recording holds what `fetch` made of them. */
const WIRE_HEADER = /^(content-(encoding|length)|transfer-encoding|connection|keep-alive|date)$/;

/** Says how `recordFetch()` makes its requests, and what else it keeps out of the recording. */
export interface RecordOptions {
  /** Makes the real requests. The default is the global `fetch`. */
  fetch?: typeof fetch;
  /** More text to keep out, such as a key that is sent in a body or a path. */
  secrets?: readonly string[];
}

/** What `recordFetch()` returns: a `fetch` that records, and a way to get the recording. */
export interface FetchRecorder {
  /** Pass this as a provider's `fetch` option. */
  fetch: typeof fetch;
  /** The exchanges so far, each with as much of its answer as was read. */
  recording(): Recording;
}

/** A `fetch` that makes real requests and keeps them, without their credentials, for `replayFetch`. */
export function recordFetch(options: RecordOptions = {}): FetchRecorder {
  checkOptions("recordFetch()", options, ["fetch", "secrets"]);
  const { fetch: send, secrets: given = [] } = options;
  const seen: { sent: RecordedRequest; response: Response; chunks: string[] }[] = [];
  const secrets = new Set(given.filter(Boolean));

  return {
    async fetch(input, init) {
      const request = new Request(input, init);
      const { sent, secrets: found } = await inspect(request.clone());
      for (const secret of found) secrets.add(secret);
      const response = await (send ?? fetch)(request, { signal: init?.signal });
      const chunks: string[] = [];
      seen.push({ sent, response, chunks });
      const copying = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, controller) {
          chunks.push(latin1toString(chunk));
          controller.enqueue(chunk);
        },
      });
      return new Response(response.body?.pipeThrough(copying), response);
    },
    recording() {
      const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
      const exchanges = seen.map(({ sent, response, chunks }) => ({
        request: redacted(sent, longestFirst),
        response: recorded(response, chunks, longestFirst),
      }));
      return { version: 1, exchanges };
    },
  };
}

function recorded(response: Response, chunks: string[], secrets: string[]): Exchange["response"] {
  // A star for each byte hides a key that spans chunks, and moves no boundary.
  const mask = (bytes: string) =>
    secrets
      .map((secret) => latin1toString(new TextEncoder().encode(secret)))
      .reduce((rest, secret) => rest.replaceAll(secret, "*".repeat(secret.length)), bytes);

  const headers: Record<string, string> = {};
  response.headers.forEach((value, name) => {
    if (!SECRET_NAME.test(name) && !WIRE_HEADER.test(name)) headers[name] = mask(value);
  });
  const body = mask(chunks.join(""));
  let end = 0;
  const masked = chunks.map(({ length }) => {
    end += length;
    return readable(body.slice(end - length, end));
  });
  return { status: response.status, headers, chunks: masked };
}

function readable(bytes: string): string | { base64: string } {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(latin1fromString(bytes));
  } catch {
    return { base64: btoa(bytes) };
  }
}
