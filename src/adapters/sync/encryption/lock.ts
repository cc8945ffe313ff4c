// Data is encrypted with a random key. A lock is that key, encrypted in turn with the user's secret, so a new
// passphrase needs only a new lock.
import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { scryptAsync } from "@noble/hashes/scrypt.js";
import { randomBytes } from "@noble/hashes/utils.js";
import { invalidArgument, VictorError } from "../../../core/errors.js";
import { KEY_BYTES } from "./cipher.js";

const FORMAT = 1;
/** It takes 32 MB, which a phone and a Worker both have. */
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, dkLen: KEY_BYTES };

/** What unlocks encrypted data. Give one of the two. */
export interface Secret {
  /** Text that a person remembers. Use several random words, since whoever has the data can try guesses. */
  passphrase?: string;
  /** 32 random bytes, or an AES-GCM key of Web Crypto that may encrypt and decrypt. */
  key?: Uint8Array | ArrayBuffer | CryptoKey;
}

/** It has a `salt` if a passphrase opens it. */
export type Lock = { v: number; salt?: string; iv: string; key: string };

/** Refuses a secret that is missing or of the wrong kind, as when its variable was not set. */
export function checkSecret(where: string, secret: Secret | undefined): Secret {
  const { passphrase, key } = secret ?? {};
  if ((passphrase === undefined) === (key === undefined))
    throw invalidArgument(`${where} needs a \`passphrase\` or a \`key\`, and not both. Is its variable set?`);
  if (key === undefined && !(typeof passphrase === "string" && passphrase.trim()))
    throw invalidArgument("A passphrase must be text that is not empty.");
  const { algorithm, usages, byteLength } = (key ?? {}) as Partial<CryptoKey & ArrayBuffer>;
  const isCryptoKey =
    algorithm?.name === "AES-GCM" && usages?.includes("encrypt") && usages.includes("decrypt");
  if (key !== undefined && !isCryptoKey && byteLength !== KEY_BYTES)
    throw invalidArgument(
      "A key is 32 random bytes, or an AES-GCM CryptoKey that may encrypt and decrypt. Give text as `passphrase`.",
    );
  return { passphrase, key };
}

async function keyOf({ passphrase, key }: Secret, salt: string | undefined): Promise<CryptoKey> {
  if (key && "algorithm" in key) return key;
  // Keyboards differ in how they compose an accented letter, and a phone adds a space after a word.
  const bytes =
    key ?? (await scryptAsync(`${passphrase}`.normalize("NFKC").trim(), fromBase64(`${salt}`), SCRYPT));
  return crypto.subtle.importKey("raw", bytes as BufferSource, "AES-GCM", false, ["encrypt", "decrypt"]);
}

export async function lockUp(key: Uint8Array, secret: Secret): Promise<Lock> {
  const salt = secret.key ? undefined : toBase64(randomBytes(16));
  const iv = randomBytes(12) as Uint8Array<ArrayBuffer>;
  const sealed = await crypto.subtle.encrypt(
    { name: "AES-GCM", iv },
    await keyOf(secret, salt),
    key as BufferSource,
  );
  return { v: FORMAT, salt, iv: toBase64(iv), key: toBase64(new Uint8Array(sealed)) };
}

/** `what` names the owner of the lock in errors, such as "this store". */
export async function unlock({ v, salt, iv, key }: Lock, secret: Secret, what: string): Promise<Uint8Array> {
  if (v !== FORMAT)
    throw new VictorError(
      "unsupported_format",
      `The encryption of ${what} has format ${v}. Upgrade victor-edge.`,
    );
  const [needed, given] = [salt ? "passphrase" : "key", secret.key ? "key" : "passphrase"];
  if (needed !== given) throw new VictorError("wrong_key", `A ${needed} opens ${what}, and not a ${given}.`);
  const opener = await keyOf(secret, salt);
  try {
    const parameters = { name: "AES-GCM", iv: fromBase64(iv) as BufferSource };
    return new Uint8Array(await crypto.subtle.decrypt(parameters, opener, fromBase64(key) as BufferSource));
  } catch (cause) {
    throw new VictorError("wrong_key", `That is not the ${given} of ${what}.`, { cause });
  }
}
