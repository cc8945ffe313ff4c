import { VictorError } from "../../src/core/errors.js";

/** How much this site stores, and whether the browser may clear it. */
export interface StorageStatus {
  /** If false, the browser may clear the site's data when the disk runs short or the site goes unused. */
  isPersistent: boolean;
  /** The bytes that the site stores, by the browser's estimate. It is undefined if the browser gives none. */
  usage: number | undefined;
  /** The bytes that the site may store, by the same estimate. */
  quota: number | undefined;
}

/** Says whether the browser has agreed to keep this site's data, and how much of its quota is used. */
export async function storageStatus(): Promise<StorageStatus> {
  checkSecure();
  // WebKitGTK has no `navigator.storage` by default, and Safari before version 17 has no `estimate`.
  const { usage, quota } = (await navigator.storage?.estimate?.()) ?? {};
  return { isPersistent: (await navigator.storage?.persisted()) ?? false, usage, quota };
}

/** Firefox asks the user, so nothing waits for the answer. `storageStatus` reports it. A worker cannot ask. */
export function askToPersist(): void {
  navigator.storage?.persist?.().catch(() => {});
}

export function checkSecure(): void {
  if (globalThis.isSecureContext !== false) return;
  throw new VictorError(
    "insecure_context",
    "Browsers give storage only to secure pages. Serve this one over HTTPS, or from localhost.",
  );
}

/** `instead` names what works without storage. */
export function storageDenied(instead: string, cause: unknown): VictorError {
  return new VictorError(
    "storage_unavailable",
    `The browser denies storage to this page, as it does in a private window or when site data is blocked. Open the page in a normal window and allow site data, or use ${instead}.`,
    { cause },
  );
}

export function isQuotaError(error: unknown): boolean {
  return (error as Error | undefined)?.name === "QuotaExceededError";
}
