// AWS's binary event stream. Its library reads each frame, but its splitter believes any length, so we split.
import { tryParseJson } from "../../../core/json.js";
import { incompleteReply } from "../http/json-lines.js";
import type * as Library from "./event-codec.js";

/** A frame starts with its length, its headers' length and a checksum of those. */
const PRELUDE_BYTES = 12;
const MIN_FRAME_BYTES = 16;
const MAX_FRAME_BYTES = 16e6;
const STATUSES: Record<string, number> = {
  throttling: 429,
  validation: 400,
  serviceUnavailable: 503,
  modelTimeout: 408,
};

const toText = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
const toBytes = (text: string) => new TextEncoder().encode(text);

/** Turns frames into JSON Lines: `{ [event type]: payload }`, or `{ error }` for an exception. */
export async function framesAsLines(): Promise<TransformStream<Uint8Array, Uint8Array>> {
  const { Crc32, EventStreamCodec } = await import("./event-codec.js");
  const codec = new EventStreamCodec(toText, toBytes);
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
      for (need = lengthOf(bytes, Crc32); bytes.length >= need; need = lengthOf(bytes, Crc32)) {
        controller.enqueue(toBytes(`${JSON.stringify(eventOf(bytes.subarray(0, need), codec))}\n`));
        bytes = bytes.subarray(need);
      }
      [pieces, have] = [[bytes], bytes.length];
    },
    flush() {
      if (have) throw incompleteReply();
    },
  });
}

/** How many bytes the next frame needs, as far as can be told. A damaged length is refused and not waited for. */
function lengthOf(bytes: Uint8Array, Crc32: typeof Library.Crc32): number {
  if (bytes.length < PRELUDE_BYTES) return PRELUDE_BYTES;
  const prelude = new DataView(bytes.buffer, bytes.byteOffset, PRELUDE_BYTES);
  const sum = new Crc32();
  sum.update(bytes.subarray(0, 8));
  if (sum.digestSync() !== prelude.getUint32(8)) throw incompleteReply("a frame is damaged");
  const length = prelude.getUint32(0);
  if (length < MIN_FRAME_BYTES || length > MAX_FRAME_BYTES)
    throw incompleteReply("a frame has an impossible length");
  return length;
}

function eventOf(frame: Uint8Array, codec: Library.EventStreamCodec): object {
  const { headers, body } = decode(frame, codec);
  const header = (name: string) => headers[name]?.value.toString();
  const payload = tryParseJson(toText(body)) as { message?: string } | undefined;
  if (header(":message-type") === "event") return { [header(":event-type") ?? ""]: payload };
  const kind = header(":exception-type") ?? header(":error-code") ?? "";
  return {
    error: {
      message: `${kind}: ${payload?.message ?? header(":error-message")}`,
      code: STATUSES[kind.replace("Exception", "")] ?? 500,
    },
  };
}

function decode(frame: Uint8Array, codec: Library.EventStreamCodec) {
  try {
    return codec.decode(frame);
  } catch {
    throw incompleteReply("a frame is damaged");
  }
}
