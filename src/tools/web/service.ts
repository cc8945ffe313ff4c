import { VictorError } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";
import { shorten } from "../excerpt.js";
import { bodyOf, timely } from "./download.js";
import type { WebOptions } from "./guard.js";

export interface ServiceRequest {
  url: URL;
  method?: string;
  headers?: Record<string, string>;
  json?: object;
  /** Taken out of whatever the service says back. */
  secret?: string;
  /** Says what is wrong, for a service that reports a failure in a header. */
  problemIn?(headers: Headers): string | undefined;
}

export function urlWith(base: string, path: string, query: Record<string, string | number> = {}): URL {
  const url = new URL(base.replace(/\/+$/, "") + path);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, `${value}`);
  return url;
}

/** Calls a service that the user configured, which may therefore be private. It follows no redirect, so a key stays there. */
export function callService<T>(
  name: string,
  request: ServiceRequest,
  options: WebOptions,
  outer: AbortSignal,
): Promise<T> {
  const { url, json, method = json ? "POST" : "GET", secret } = request;
  const { fetch: send = fetch } = options;
  const headers = {
    accept: "application/json",
    ...(json && { "content-type": "application/json; charset=utf-8" }),
    ...request.headers,
  };
  return timely(options, outer, async (signal) => {
    if (secret && !/^[\x21-\x7e]+$/.test(secret))
      throw new VictorError(
        "service_failed",
        `The key for ${name} has characters that no key has. Copy it again.`,
      );
    const response = await send(url.href, {
      method,
      headers,
      body: json && JSON.stringify(json),
      signal,
      redirect: "manual",
    });
    const { text = "" } = await bodyOf(response);
    const said = secret ? text.replaceAll(secret, "[key]") : text;
    const parsed = tryParseJson(said);
    const reported = request.problemIn?.(response.headers);
    if (reported) throw new VictorError("service_failed", `${name} ${reported}`);
    // A page in place of data is usually a login form.
    if (response.ok && (parsed !== undefined || json)) return (parsed ?? {}) as T;
    const problem = response.ok ? "did not answer with JSON" : `answered HTTP ${response.status}`;
    throw new VictorError("service_failed", `${name} ${problem}. ${shorten(said, 300)}`.trim());
  });
}
