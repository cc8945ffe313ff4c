import type { InputPart } from "../../../src/core/agent/input.js";
import type { UserPart } from "../../../src/core/ports/message.js";
import type { Clipping } from "../protocol.js";

/** A message with what the editor adds to it. The harness steps aside for an attachment, so it gets words. */
export function withClippings(parts: UserPart[], clippings: Clipping[], hasHarness: boolean): InputPart[] {
  if (hasHarness) return [...parts, ...clippings.map(({ brief }) => `\n(${brief})`)];
  const attached = clippings.map(({ name, text }) => new File([text], name, { type: "text/plain" }));
  return [...attached, ...parts];
}
