// OpenAI's clients send a request again after a 408, 409, 429 or 5xx, unless `x-should-retry` says otherwise.
// https://github.com/openai/openai-node#retries
import type { VictorError } from "../../core/errors.js";
import { statusOf } from "./protocol.js";

type Failure = Pick<VictorError, "code" | "message"> &
  Partial<Pick<VictorError, "retryable" | "retryAfterMs">>;

/** A model that refuses the server's own key is no 401, since the client's key is good. */
const STATUSES: Readonly<Record<string, number>> = {
  context_overflow: 400,
  content_filtered: 400,
  model_refused: 400,
  tools_unsupported: 400,
  local_only: 403,
  invalid_output: 422,
  rate_limited: 429,
  quota_exhausted: 429,
  unauthorized: 502,
  server_unreachable: 502,
  model_failed: 502,
  stream_error: 502,
  circuit_open: 503,
  timeout: 504,
};

/** Clients shorten their history when they see OpenAI's own code for an overflow. */
export function errorBodyOf({ code, message }: Failure) {
  return { error: { code: code === "context_overflow" ? "context_length_exceeded" : code, message } };
}

/** A request that is sent again begins a new thread. So if one of the agent's tools has run, none may be. */
export function failureResponse(failure: Failure, hasActed: boolean): Response {
  const { code, retryable, retryAfterMs } = failure;
  const isPassing = retryable && (code === "model_failed" || code === "stream_error");
  const status = isPassing ? 503 : (STATUSES[code] ?? statusOf(code));
  const invitesRetry = status === 409 || status === 429 || status >= 500;
  if (invitesRetry && hasActed) return Response.json(errorBodyOf(failure), { status: 424 });
  const headers = new Headers();
  if (retryable === false) headers.set("x-should-retry", "false");
  if (retryAfterMs !== undefined) headers.set("retry-after", `${Math.ceil(retryAfterMs / 1000)}`);
  return Response.json(errorBodyOf(failure), { status, headers });
}
