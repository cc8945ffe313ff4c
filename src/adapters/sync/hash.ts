import { toBase64url } from "@exodus/bytes/base64.js";
import { utf8fromStringLoose } from "@exodus/bytes/utf8.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { canonicalJson } from "../../core/json.js";

/** The start of a text's SHA-256, in base64url. Unlike `digestOf` it needs no promise, which counts in a long scan. */
export function hashOf(text: string, characters = 16): string {
  return toBase64url(sha256(utf8fromStringLoose(text))).slice(0, characters);
}

export const isSame = (a: unknown, b: unknown) => a === b || canonicalJson(a) === canonicalJson(b);

/** Orders numbers, or texts by their code units, which is the same on every device. */
export const compare = <T extends string | number>(a: T, b: T) => Number(a > b) - Number(a < b);
