/** Names of headers and query parameters that hold credentials. */
export const SECRET_NAME = /auth|key|token|secret|password|cookie|credential|signature|^sig$/i;
const SHORTEST_SECRET = 5;

export interface RecordedRequest {
  method: string;
  url: string;
  body: string;
}

export interface Exchange {
  request: RecordedRequest;
  /** A chunk is text, or base64 if it is not whole UTF-8. */
  response: { status: number; headers: Record<string, string>; chunks: (string | { base64: string })[] };
}

/**
 * The requests and responses that `recordFetch()` kept, for `replayFetch()`. It is plain JSON, to keep in a
 * file beside the test.
 */
export interface Recording {
  version: number;
  exchanges: Exchange[];
}

/** A request with no credentials in its URL, and those credentials and the ones in its headers. */
export async function inspect(request: Request): Promise<{ sent: RecordedRequest; secrets: string[] }> {
  const url = new URL(request.url);
  const secrets: string[] = [];
  const collect = (value: string, name: string) => {
    if (SECRET_NAME.test(name)) secrets.push(...value.replace(/^(Bearer|Basic) /i, "").split(/[\s;,]/));
  };
  request.headers.forEach(collect);
  new URLSearchParams(url.search).forEach((value, name) => {
    collect(value, name);
    if (SECRET_NAME.test(name)) url.searchParams.set(name, "***");
  });
  return {
    sent: { method: request.method, url: url.href, body: await request.text() },
    secrets: secrets.filter(({ length }) => length >= SHORTEST_SECRET),
  };
}

export function redacted(
  { method, url, body }: RecordedRequest,
  secrets: readonly string[],
): RecordedRequest {
  const hide = (text: string) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  return { method, url: hide(url), body: hide(body) };
}
