import { invalidArgument, VictorError } from "../../../core/errors.js";
import { tryParseJson } from "../../../core/json.js";
import { stopwatch } from "../../../core/time.js";
import { patientFetch } from "../http/patient-fetch.js";
import type { ConnectionOptions } from "../options.js";

const TOKEN_URL = "https://oauth2.googleapis.com/token";
const LIFETIME_S = 3600;
const RENEW_BEFORE_S = 300;

export interface ServiceAccount {
  client_email: string;
  private_key: string;
  project_id?: string;
}

export function readServiceAccount(text: string): ServiceAccount {
  const account = tryParseJson(text.trim()) as Partial<ServiceAccount> | undefined;
  if (account?.client_email && account.private_key) return account as ServiceAccount;
  throw invalidArgument(
    "A service account must be the whole text of its JSON key file, and not that file's path.",
  );
}

/** Returns a function that gives a service account's OAuth token, and keeps it until shortly before it expires. */
export function serviceAccountTokens({ fetch = patientFetch }: ConnectionOptions) {
  // Only a result is shared between calls: on Workers, one request may not wait for another's I/O.
  let kept: { token: string; until: number; isFresh(): boolean } | undefined;
  return async (account: ServiceAccount, signal: AbortSignal): Promise<string> => {
    const now = Math.floor(Date.now() / 1000);
    // The wall clock may have been set back, and the stopwatch stands still while the machine sleeps.
    if (kept?.isFresh() && now < kept.until) return kept.token;
    const elapsed = stopwatch();
    const body = new URLSearchParams({
      grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer",
      assertion: await assertionOf(account, now),
    });
    const response = await fetch(TOKEN_URL, { method: "POST", body, signal }).catch(() =>
      signal.throwIfAborted(),
    );
    const answer = (await response?.json().catch(() => ({}))) as
      | { access_token?: string; expires_in?: number; error?: string }
      | undefined;
    if (!answer?.access_token) {
      const retryable = !response || response.status >= 500;
      const said = answer?.error ?? response?.status ?? "no answer";
      throw new VictorError(
        retryable ? "server_unreachable" : "unauthorized",
        `Google gave no token for ${account.client_email} (${said}).`,
        { retryable },
      );
    }
    const seconds = (answer.expires_in ?? LIFETIME_S) - RENEW_BEFORE_S;
    kept = { token: answer.access_token, until: now + seconds, isFresh: () => elapsed() < seconds * 1000 };
    return kept.token;
  };
}

async function assertionOf({ client_email, private_key }: ServiceAccount, now: number): Promise<string> {
  const { signJwt } = await import("./jwt.js");
  const claims = {
    iss: client_email,
    scope: "https://www.googleapis.com/auth/cloud-platform",
    aud: TOKEN_URL,
    iat: now,
    exp: now + LIFETIME_S,
  };
  try {
    return await signJwt(claims, private_key);
  } catch {
    throw invalidArgument(`The private key of ${client_email} is damaged. Download its JSON key file again.`);
  }
}
