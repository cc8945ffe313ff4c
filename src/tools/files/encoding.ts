import { VictorError } from "../../core/errors.js";

/** The text of a file's bytes. It throws `not_text`, with a reason that begins "It", if they have none. */
export function decodeText(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes);
  if (/[\0\ufffd]/.test(text)) throw new VictorError("not_text", "It is not UTF-8 text. Save it as UTF-8.");
  return text;
}
