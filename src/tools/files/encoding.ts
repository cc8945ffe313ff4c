// The one place where a user's file becomes text, and where edited text becomes that file again.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { windows1252fromString } from "@exodus/bytes/single-byte.js";
import { utf8fromString } from "@exodus/bytes/utf8.js";
import { utf16fromString } from "@exodus/bytes/utf16.js";
import { chardet } from "jschardet";
import { VictorError } from "../../core/errors.js";

const ENCODERS = {
  "utf-8": (text: string) => utf8fromString(text),
  "utf-16le": (text: string) => utf16fromString(text, "uint8-le"),
  "utf-16be": (text: string) => utf16fromString(text, "uint8-be"),
  "windows-1252": (text: string) => windows1252fromString(text),
};

/** Among all the encodings that it knows, the detector takes many short Western texts for another one. */
const UNMARKED = ["ascii", "utf-8", "windows-1252"];

/** The text of a file and how it was encoded, as `decodeFile()` returns them. */
export interface DecodedText {
  /** The text, without any byte-order mark. */
  text: string;
  encoding: keyof typeof ENCODERS;
  /** Whether the file began with a byte-order mark. */
  hasMark: boolean;
}

/**
 * Decodes a file's bytes as UTF-8, UTF-16 or Windows-1252, whichever they are. It throws `not_text` if they
 * are binary or damaged, with a message that begins "It".
 */
export function decodeText(bytes: Uint8Array): string {
  return decodeFile(bytes).text;
}

/** Decodes a file's bytes as `decodeText` does, and also tells which encoding they had. */
export function decodeFile(bytes: Uint8Array): DecodedText {
  const marked = getBOMEncoding(bytes);
  const encoding = marked ?? detect(bytes);
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // ASCII reads the same in both unmarked encodings, and what an edit adds to it is UTF-8.
    const isAscii = !marked && !/\P{ASCII}/u.test(text);
    if (!text.includes("\0")) return { text, encoding: isAscii ? "utf-8" : encoding, hasMark: !!marked };
  } catch {
    // Bytes that do not fit the encoding are refused below, as binary ones are.
  }
  throw new VictorError("not_text", "It is binary, damaged or in an unknown encoding. Save text as UTF-8.");
}

function detect(bytes: Uint8Array): DecodedText["encoding"] {
  const { encoding } = chardet.detect(bytes, { includeEncodings: UNMARKED, maxBytes: bytes.length + 1 });
  return encoding === "Windows-1252" ? "windows-1252" : "utf-8";
}

/**
 * Returns a sentence that warns the reader if a file's encoding had to be guessed, and otherwise `undefined`.
 */
export function encodingNote(name: string, { encoding }: DecodedText): string | undefined {
  return encoding === "windows-1252" ? `${name} was read as Windows-1252, not as UTF-8.` : undefined;
}

/** The bytes of a file that is saved in this way. It throws if the encoding lacks one of the characters. */
export function encodeFile({ text, encoding, hasMark }: DecodedText): Uint8Array {
  return ENCODERS[encoding](hasMark ? `\ufeff${text}` : text);
}
