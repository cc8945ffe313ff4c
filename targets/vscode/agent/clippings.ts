import type { InputPart } from "../../../src/core/agent/input.js";
import type { UserPart } from "../../../src/core/ports/message.js";
import type { Clipping } from "../protocol.js";

/** A message with what the editor adds to it, as attachments. */
export function withClippings(parts: UserPart[], clippings: Clipping[], hasHarness: boolean): InputPart[] {
  const attached = clippings
    .filter(({ kind }) => !hasHarness || kind !== "file")
    .map(({ name, text }) => ({
      type: "file" as const,
      mediaType: "text/plain",
      name,
      data: new Blob([text]),
    }));
  return [...attached, ...parts];
}
