import { fromBase64, toBase64, toBase64url } from "@exodus/bytes/base64.js";
import { utf8fromString, utf8toString } from "@exodus/bytes/utf8.js";
import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, randomBytes } from "@noble/hashes/utils.js";
import { VictorError } from "../../../core/errors.js";

export const KEY_BYTES = 32;
const NAME_BYTES = 16;
const NONCE_BYTES = 24;
/** Randomness comes in lots of at most 64 kB. */
const NONCES_A_DRAW = 2000;

/** Where a text belongs, such as a thread and a position. It opens nowhere else. */
export type Place = readonly (string | number)[];

const bytesOf = (place: Place) => utf8fromString(JSON.stringify(place));

/** Nonces for one use each. Drawing them together is much quicker. */
export function newNonces(count: number): Uint8Array[] {
  const nonces: Uint8Array[] = [];
  while (nonces.length < count) {
    const drawn = randomBytes(NONCE_BYTES * Math.min(count - nonces.length, NONCES_A_DRAW));
    for (let at = 0; at < drawn.length; at += NONCE_BYTES) nonces.push(drawn.subarray(at, at + NONCE_BYTES));
  }
  return nonces;
}

/**
 * XChaCha20-Poly1305 with random nonces for texts, and HMAC-SHA-256 for names. Web Crypto would not do, since
 * it only has promises, and `records.update` needs its answer at once.
 */
export class Cipher {
  readonly #sealing: Uint8Array;
  readonly #naming: Uint8Array;

  constructor(key: Uint8Array) {
    const keyFor = (use: string) => hkdf(sha256, key, undefined, utf8fromString(use), KEY_BYTES);
    [this.#sealing, this.#naming] = [keyFor("victor-edge texts"), keyFor("victor-edge names")];
  }

  seal(text: string, place: Place, nonce: Uint8Array = randomBytes(NONCE_BYTES)): string {
    const sealed = xchacha20poly1305(this.#sealing, nonce, bytesOf(place)).encrypt(utf8fromString(text));
    return toBase64(concatBytes(nonce, sealed));
  }

  /** `what` names the text in the error. */
  open(sealed: unknown, place: Place, what: string): string {
    try {
      const bytes = fromBase64(sealed as string);
      const algorithm = xchacha20poly1305(this.#sealing, bytes.subarray(0, NONCE_BYTES), bytesOf(place));
      return utf8toString(algorithm.decrypt(bytes.subarray(NONCE_BYTES)));
    } catch (cause) {
      const message = `${what} was changed, moved or written without the key. Delete it, or take it from a backup.`;
      throw new VictorError("tampered", message, { cause });
    }
  }

  /** Stands for a place, and tells nothing of it to whoever lacks the key. */
  nameOf(place: Place): string {
    return toBase64url(hmac(sha256, this.#naming, bytesOf(place)).subarray(0, NAME_BYTES));
  }
}
