import type { ErrorCode } from "../../../core/errors.js";
import type { Vendor } from "../options.js";
import { FILTERED } from "./finish.js";

/** The shapes in which servers describe a failure. */
export interface ErrorBody {
  error?: ErrorBody | string;
  message?: string;
  detail?: unknown;
  code?: unknown;
}

export interface Refusal {
  code: ErrorCode;
  said: string;
  advice: string;
  retryable: boolean;
  retryAfterMs?: number;
}

/** Names the cause of a failure that a server reported, by its status or within a reply of status 200. */
export function readRefusal(body: ErrorBody | string, httpStatus: number, vendor: Vendor): Refusal {
  const error = ((body as ErrorBody).error ?? body) as ErrorBody;
  const detail = error.message ?? error.detail ?? error;
  const said = typeof detail === "string" ? detail : JSON.stringify(detail);
  const status = httpStatus < 300 ? Number(error.code) : httpStatus;
  const refusal = (code: ErrorCode, advice = "", retryable = false) => ({ code, said, advice, retryable });

  const own = vendor.readRefusal?.(error, httpStatus, said);
  if (own) return { ...refusal("model_failed"), ...own };
  if (error.code === "insufficient_quota") return refusal("quota_exhausted", "Check the account's plan.");
  if (status === 429) return refusal("rate_limited", "Try again later.", true);
  // OpenRouter's 403 is also its moderation. https://openrouter.ai/docs/api/reference/errors-and-debugging
  if (status === 403 && /moderation|flagged/i.test(said)) return refusal("content_filtered", FILTERED);
  if (status === 401 || status === 403) return refusal("unauthorized", "Check the API key.");
  if (/context.(?:length|size|window)|prompt is too long|maximum model length/i.test(said + error.code)) {
    return refusal("context_overflow", "The context is full: shorten the thread or enlarge the window.");
  }
  if (
    /not support tools|that support tool use|auto-tool-choice|tool-call-parser|requires --jinja/.test(said)
  ) {
    return refusal("tools_unsupported", "Wrap the model in promptedTools().");
  }
  if (/model.{0,200}(?:not.found|not exist)|no models? loaded/i.test(said)) {
    return refusal("model_not_found", vendor.whenModelMissing ?? "Check the model's name.");
  }
  const isRedirect = !httpStatus || (status >= 300 && status < 400);
  if (isRedirect)
    return refusal("endpoint_not_found", "Redirects are not followed. Put the final address in baseURL.");
  if (status === 404 || status === 405 || (/unexpected endpoint|^\s*</i.test(said) && httpStatus < 300)) {
    return refusal("endpoint_not_found", "Check baseURL, which usually ends in /v1.");
  }
  return refusal(
    httpStatus < 300 ? "stream_error" : "model_failed",
    "",
    status === 408 || status === 409 || status >= 500,
  );
}

/** `Retry-After` holds seconds, or a date by the server's clock. OpenAI and Azure send a finer header too. */
export function retryAfterMs(headers: Headers): number | undefined {
  const exact = Number.parseFloat(headers.get("retry-after-ms") ?? "");
  if (exact >= 0) return exact;
  const value = headers.get("retry-after") || "none";
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const ms = Number.isNaN(+value) ? Date.parse(value) - now : +value * 1000;
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
