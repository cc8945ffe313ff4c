import { VictorError } from "../core/errors.js";

const SHOWN_CHARS = 60;

/**
 * One request for `assertStablePrefix()`: a `ModelRequest`, or the body that a provider sent, as text or
 * parsed.
 */
export type SentRequest = string | { readonly messages: readonly unknown[] };

/**
 * Throws `prefix_broken` unless each request is the one before with messages appended, which is what keeps
 * a cache warm. Give it one conversation's requests, such as a scripted model's `requests`.
 */
export function assertStablePrefix(requests: readonly SentRequest[]): void {
  if (requests.length < 2)
    throw new VictorError("invalid_argument", "A prefix needs two requests to compare.");
  const parts = requests.map((request) =>
    partsOf(typeof request === "string" ? JSON.parse(request) : request),
  );
  for (const [index, now] of parts.entries()) {
    for (const [name, before] of parts[index - 1] ?? []) {
      const after = now.get(name) ?? "";
      if (after === before) continue;
      let at = 0;
      while (before[at] === after[at]) at++;
      const near = (text: string) =>
        text.slice(Math.max(at - SHOWN_CHARS / 2, 0), at + SHOWN_CHARS) || "(nothing)";
      throw new VictorError(
        "prefix_broken",
        `Request ${index + 1} changes ${name}.\nBefore: ${near(before)}\nNow:    ${near(after)}`,
      );
    }
  }
}

function partsOf(request: { model?: unknown; system?: unknown; tools?: unknown; messages: unknown[] }) {
  const { model, system, tools, messages } = request;
  const named: [string, unknown][] = [
    ["the model", model],
    ["the system prompt", system],
    ["the tools", tools],
    ...messages.map((message, index): [string, unknown] => [`message ${index + 1}`, message]),
  ];
  return new Map(named.map(([name, value]) => [name, JSON.stringify(value, withoutBreakpoints) ?? ""]));
}

/** A prompt cache's breakpoints move with each request, and are no part of what it compares. */
function withoutBreakpoints(key: string, value: unknown): unknown {
  if (key === "cache_control") return undefined;
  return Array.isArray(value) ? value.filter((block) => !block?.cachePoint) : value;
}
