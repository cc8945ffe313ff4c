import { FILTERED } from "../http/finish.js";
import type { ErrorBody, Refusal } from "../http/refusal.js";

interface CloudError extends ErrorBody {
  type?: string;
  status?: string;
  details?: { retryDelay?: string; reason?: string }[];
}

/** The failures that only clouds have, or that they word in their own ways. */
export function cloudRefusal(error: CloudError, status: number, said: string): Partial<Refusal> | undefined {
  const details = Array.isArray(error.details) ? error.details : [];
  const kind = `${error.code} ${error.type} ${error.status} ${details.map((detail) => detail?.reason)}`;
  if (
    status === 402 ||
    error.code === 402 ||
    /credit balance|insufficient.(?:balance|credits)|quota.*per.?day/i.test(said) ||
    /billing/.test(kind)
  ) {
    return { code: "quota_exhausted", advice: "Check the account's plan and balance." };
  }
  if (/content_(?:filter|policy)|data_inspection/i.test(kind))
    return { code: "content_filtered", advice: FILTERED };
  if (/API_KEY_INVALID/.test(kind)) return { code: "unauthorized", advice: "Check the API key." };
  if (
    /rate_limit|too_many_requests|no_capacity|RESOURCE_EXHAUSTED/.test(kind) &&
    !/insufficient_quota/.test(kind)
  ) {
    // Within a stream, Azure says it only in words.
    const delay =
      details.find((detail) => detail?.retryDelay)?.retryDelay ?? /retry after (\d+) sec/i.exec(said)?.[1];
    const seconds = Number.parseFloat(delay ?? "");
    return {
      code: "rate_limited",
      advice: "Try again later.",
      retryable: true,
      ...(seconds && { retryAfterMs: seconds * 1000 }),
    };
  }
  if (
    status !== 429 &&
    error.code !== 429 &&
    /input token count|input is too long|maximum prompt length|reduce the length/i.test(said)
  ) {
    return { code: "context_overflow", advice: "The context is full: shorten the thread." };
  }
  if (/not_found_error|DeploymentNotFound|NOT_FOUND/.test(kind) || /model identifier is invalid/.test(said)) {
    return { code: "model_not_found", advice: "Check the model's name." };
  }
  // A call that Groq could not parse may come out right another time.
  if (/overloaded|api_error|server_error|tool_use_failed/.test(kind)) {
    return { code: status >= 300 ? "model_failed" : "stream_error", retryable: true };
  }
}
