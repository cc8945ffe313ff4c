// It is loaded with the first token, and imports nothing of ours, so that other bundles stay as they are.
import { SignJWT } from "jose/jwt/sign";
import { importPKCS8 } from "jose/key/import";

/** A JSON Web Token, signed with an RSA key in PEM form. */
export async function signJwt(claims: Record<string, string | number>, privateKey: string): Promise<string> {
  const key = await importPKCS8(privateKey.trim(), "RS256");
  return new SignJWT(claims).setProtectedHeader({ alg: "RS256", typ: "JWT" }).sign(key);
}
