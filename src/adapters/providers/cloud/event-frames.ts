// AWS's binary event stream. A frame has its length, its headers' length, a checksum of those, headers, a payload and a checksum.
import { tryParseJson } from "../../../core/json.js";
import { incompleteReply } from "../http/json-lines.js";

const PRELUDE_BYTES = 12;
const MAX_FRAME_BYTES = 16e6;
/** The size of a header's value by its type. The two that are absent give their own, in two bytes. */
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];
const STATUSES: Record<string, number> = {
  throttling: 429,
  validation: 400,
  serviceUnavailable: 503,
  modelTimeout: 408,
};

/** Turns frames into JSON Lines: `{ [event type]: payload }`, or `{ error }` for an exception. */
export function framesAsLines(): TransformStream<Uint8Array, Uint8Array> {
  let pieces: Uint8Array[] = [];
  let [have, need] = [0, PRELUDE_BYTES];
  return new TransformStream({
    transform(chunk, controller) {
      pieces.push(chunk);
      have += chunk.length;
      if (have < need) return;
      let bytes = new Uint8Array(have);
      for (const piece of pieces.reverse()) {
        have -= piece.length;
        bytes.set(piece, have);
      }
      for (need = lengthOf(bytes); bytes.length >= need; need = lengthOf(bytes)) {
        controller.enqueue(new TextEncoder().encode(`${JSON.stringify(eventOf(bytes.subarray(0, need)))}\n`));
        bytes = bytes.subarray(need);
      }
      [pieces, have] = [[bytes], bytes.length];
    },
    flush() {
      if (have) throw incompleteReply();
    },
  });
}

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** How many bytes the next frame needs, as far as can be told. */
function lengthOf(bytes: Uint8Array): number {
  if (bytes.length < PRELUDE_BYTES) return PRELUDE_BYTES;
  const length = viewOf(bytes).getUint32(0);
  checkSum(bytes.subarray(0, PRELUDE_BYTES));
  if (length < PRELUDE_BYTES + 4 || length > MAX_FRAME_BYTES)
    throw incompleteReply("a frame has an impossible length");
  return length;
}

function eventOf(frame: Uint8Array): object {
  checkSum(frame);
  const view = viewOf(frame);
  const text = (from: number, to: number) => new TextDecoder().decode(frame.subarray(from, to));
  const end = PRELUDE_BYTES + view.getUint32(4);
  const headers = new Map<string, string>();
  for (let at = PRELUDE_BYTES; at < end; ) {
    const typeAt = at + 1 + view.getUint8(at);
    const fixed = VALUE_BYTES[view.getUint8(typeAt)];
    const next = fixed === undefined ? typeAt + 3 + view.getUint16(typeAt + 1) : typeAt + 1 + fixed;
    if (fixed === undefined) headers.set(text(at + 1, typeAt), text(typeAt + 3, next));
    at = next;
  }
  const payload = tryParseJson(text(end, -4)) as { message?: string } | undefined;
  if (headers.get(":message-type") === "event") return { [headers.get(":event-type") ?? ""]: payload };
  const kind = headers.get(":exception-type") ?? headers.get(":error-code") ?? "";
  return {
    error: {
      message: `${kind}: ${payload?.message ?? headers.get(":error-message")}`,
      code: STATUSES[kind.replace("Exception", "")] ?? 500,
    },
  };
}

/** The last four bytes are the CRC-32 of the others. */
function checkSum(bytes: Uint8Array): void {
  let sum = -1;
  for (const byte of bytes.subarray(0, -4)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  if (~sum !== viewOf(bytes).getInt32(bytes.length - 4)) throw incompleteReply("a frame is damaged");
}
