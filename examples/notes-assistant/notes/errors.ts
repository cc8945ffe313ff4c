const FULL =
  "The browser's storage for this site is full. Export your notes in Settings, then free some disk space or empty the trash.";

/** The library's messages are for programmers. These are for the person who uses the app. */
const ADVICE: Record<string, string> = {
  store_full: FULL,
  insecure_context:
    "Browsers give storage only to secure pages. Open this one over HTTPS, or from localhost.",
  storage_unavailable:
    "This browser gives the page no private file storage (OPFS). Leave private browsing, allow this site to store data, or use a current browser.",
};

export function explain(error: unknown): string {
  const { code = "", name, message } = error as Error & { code?: string };
  return ADVICE[code] ?? (name === "QuotaExceededError" ? FULL : message);
}
