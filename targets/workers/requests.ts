import * as v from "valibot";
import { readBody, SIGNAL } from "../../src/adapters/http/protocol.js";
import { isPlainObject } from "../../src/core/json.js";

export function readRun(request: Request) {
  return readBody(
    request,
    v.strictObject({
      input: v.unknown(),
      key: v.optional(v.string()),
      metadata: v.optional(v.unknown()),
      ifPaused: v.optional(v.picklist(["throw", "decline"])),
      ifBusy: v.optional(v.picklist(["throw", "queue", "steer"])),
    }),
  );
}

export function readResume(request: Request) {
  const answers = v.custom<Record<string, unknown>>(
    isPlainObject,
    "Give an object of answers by interrupt id",
  );
  return readBody(request, v.strictObject({ answers: v.optional(answers) }));
}

export const readSignal = (request: Request) => readBody(request, SIGNAL);
