import { toBase64 } from "@exodus/bytes/base64.js";
import { canonicalJson } from "./json.js";

/** Twenty-four characters that stand for a JSON value. */
export async function digestOf(value: unknown): Promise<string> {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(canonicalJson(value)));
  return toBase64(new Uint8Array(bytes, 0, 18));
}
