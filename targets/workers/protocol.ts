import * as v from "valibot";
import { type ErrorCode, invalidArgument } from "../../src/core/errors.js";
import type { RunEvent } from "../../src/core/journal/events.js";
import { isPlainObject, tryParseJson } from "../../src/core/json.js";
import type { Broadcast } from "./broadcast.js";

const STATUSES: Readonly<Record<string, number>> = {
  invalid_argument: 400,
  invalid_export: 400,
  not_serializable: 400,
  unknown_interrupt: 400,
  unsupported_format: 400,
  not_found: 404,
  thread_not_found: 404,
  busy: 409,
  thread_exists: 409,
  thread_paused: 409,
};

export function readRun(request: Request) {
  return readBody(request, {
    input: v.unknown(),
    key: v.optional(v.string()),
    metadata: v.optional(v.unknown()),
    ifPaused: v.optional(v.picklist(["throw", "decline"])),
    ifBusy: v.optional(v.picklist(["throw", "queue", "steer"])),
  });
}

export function readResume(request: Request) {
  const answers = v.custom<Record<string, unknown>>(
    isPlainObject,
    "Give an object of answers by interrupt id",
  );
  return readBody(request, { answers: v.optional(answers) });
}

async function readBody<Fields extends v.ObjectEntries>(request: Request, fields: Fields) {
  const body = tryParseJson((await request.text()) || "{}");
  const wanted = `The body must be a JSON object of { ${Object.keys(fields).join(", ")} }.`;
  if (!isPlainObject(body)) throw invalidArgument(wanted);
  const { success, output, issues } = v.safeParse(v.strictObject(fields), body);
  if (!success) throw invalidArgument(`${wanted} At "${v.getDotPath(issues[0])}": ${issues[0].message}.`);
  return output;
}

export function noContent(): Response {
  return new Response(null, { status: 204 });
}

export function errorResponse({ code, message }: { code: ErrorCode; message: string }): Response {
  return Response.json({ error: { code, message } }, { status: STATUSES[code] ?? 500 });
}

/** The run's events if the request accepts them, and otherwise its result. A run that cannot start is an error either way. */
export async function runResponse(request: Request, run: Broadcast): Promise<Response> {
  const streams = request.headers.get("accept")?.includes("text/event-stream");
  const event = (await (streams ? run.eventAt(0) : run.ended)) as RunEvent;
  if (event.type === "error") return errorResponse(event);
  return event.type === "stream_end" && !streams ? Response.json(event.result) : run.respond();
}
