import { fromBase64 } from "@exodus/bytes/base64.js";
import * as v from "valibot";
import { invalidArgument, VictorError } from "../core/errors.js";
import { type Exchange, inspect, type RecordedRequest, type Recording, redacted } from "./recording.js";

const CONTEXT_CHARS = 60;

function parse(recording: Recording): Exchange[] {
  if (recording?.version > 1) {
    throw new VictorError(
      "unsupported_format",
      "The recording is from a newer version. Upgrade victor-edge.",
    );
  }
  const exchange = v.object({
    request: v.object({ method: v.string(), url: v.string(), body: v.string() }),
    response: v.object({
      status: v.number(),
      headers: v.record(v.string(), v.string()),
      chunks: v.array(v.union([v.string(), v.object({ base64: v.pipe(v.string(), v.base64()) })])),
    }),
  });
  const parsed = v.safeParse(v.object({ version: v.literal(1), exchanges: v.array(exchange) }), recording);
  if (parsed.success) return parsed.output.exchanges;
  const place = v.getDotPath(parsed.issues[0]) ?? "its root";
  throw invalidArgument(
    `The recording is wrong at ${place}. Pass the parsed JSON of recordFetch's recording().`,
  );
}

/**
 * A `fetch` that answers from a recording, and makes no request. Each exchange answers once, to a request of
 * the same method, URL and body, whatever its key. `secrets` stand in for those given to `recordFetch`.
 */
export function replayFetch(
  recording: Recording,
  options: { secrets?: readonly string[] } = {},
): typeof fetch {
  const unused = parse(recording);
  return async (input, init) => {
    const request = new Request(input, init);
    const { sent, secrets } = await inspect(request);
    request.signal.throwIfAborted();
    const hidden = redacted(sent, [...(options.secrets ?? []), ...secrets]);
    // A stand-in key such as "example" may also be a plain word of the request.
    const forms = [textOf(hidden), textOf(sent)];
    const index = unused.findIndex((exchange) => forms.includes(textOf(exchange.request)));
    if (index < 0) throw unmatched(hidden, unused[0]?.request);
    return responseOf((unused.splice(index, 1)[0] as Exchange).response, init?.signal ?? request.signal);
  };
}

function textOf({ method, url, body }: RecordedRequest): string {
  return `${method} ${url} ${body}`;
}

function responseOf({ status, headers, chunks }: Exchange["response"], signal: AbortSignal): Response {
  const rest = chunks.values();
  const body = new ReadableStream<Uint8Array>({
    pull(controller) {
      signal.throwIfAborted();
      const { value, done } = rest.next();
      if (done) controller.close();
      else if (typeof value === "string") controller.enqueue(new TextEncoder().encode(value));
      else controller.enqueue(fromBase64(value.base64));
    },
  });
  return new Response(chunks.length ? body : null, { status, headers });
}

function unmatched(request: RecordedRequest, next: RecordedRequest | undefined): VictorError {
  let detail = "Every exchange has been used";
  if (next) {
    const [sent, recorded] = [textOf(request), textOf(next)];
    let at = 0;
    while (at < sent.length && sent[at] === recorded[at]) at++;
    const near = (text: string) => text.slice(Math.max(at - CONTEXT_CHARS, 0), at + CONTEXT_CHARS);
    detail = `It has «${near(sent)}» where the next exchange has «${near(recorded)}»`;
  }
  return new VictorError(
    "not_recorded",
    `The recording has no answer to ${request.method} ${request.url}. ${detail}. If the change is meant, record again.`,
  );
}
