import * as v from "valibot";
import { type ErrorCode, invalidArgument } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import { isPlainObject, tryParseJson } from "../../core/json.js";
import { pick } from "../../core/options.js";
import { parseExactly } from "../../core/written-json.js";
import type { Broadcast, Show } from "./broadcast.js";

const STATUSES: Readonly<Record<string, number>> = {
  invalid_argument: 400,
  invalid_export: 400,
  not_serializable: 400,
  unknown_interrupt: 400,
  unsupported_format: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  thread_not_found: 404,
  busy: 409,
  held_elsewhere: 409,
  interrupt_closed: 409,
  thread_exists: 409,
  thread_paused: 409,
  body_too_large: 413,
  tool_failed: 422,
  too_many_signals: 429,
  store_failed: 503,
  unreachable: 503,
};

export const SIGNAL = v.strictObject({
  name: v.string(),
  value: v.optional(v.unknown()),
  key: v.optional(v.string()),
});

export async function readBody<Schema extends v.GenericSchema>(
  request: Request,
  schema: Schema,
): Promise<v.InferOutput<Schema>> {
  const text = (await request.text()) || "{}";
  const body = tryParseJson(text);
  if (!isPlainObject(body)) throw invalidArgument("The body must be a JSON object.");
  // An id of 19 digits in a workflow's input or in an answer becomes text, and is not rounded.
  const exact = /\d{16}/.test(text) ? (parseExactly(text) as typeof body | undefined) : undefined;
  return checked(schema, { ...body, ...pick(exact ?? {}, ["input", "answers", "value"]) });
}

export function checked<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
): v.InferOutput<Schema> {
  const { success, output, issues } = v.safeParse(schema, value, { abortEarly: true });
  if (success) return output;
  const [issue] = issues;
  const problem =
    issue.expected === "never"
      ? "There is no such field"
      : issue.input === undefined
        ? "It is missing"
        : issue.message.slice(0, 300);
  throw invalidArgument(`At "${v.getDotPath(issue)}": ${problem}.`);
}

export function noContent(): Response {
  return new Response(null, { status: 204 });
}

export const statusOf = (code: ErrorCode) => STATUSES[code] ?? 500;

export function errorResponse({ code, message }: { code: ErrorCode; message: string }): Response {
  return Response.json({ error: { code, message } }, { status: statusOf(code) });
}

/** The run's events if the request accepts them, and otherwise its result. A run that cannot start is an error either way. */
export async function runResponse(request: Request, run: Broadcast, show: Show = (event) => event) {
  if (request.headers.get("accept")?.includes("text/event-stream")) {
    const refusal = await run.refusal();
    return refusal ? errorResponse(refusal) : run.respond(undefined, show);
  }
  const end = await show(await run.ended);
  return end.type === "stream_end"
    ? Response.json(end.result)
    : errorResponse(end as RunEvent & { type: "error" });
}
