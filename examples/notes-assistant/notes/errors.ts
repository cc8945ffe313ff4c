const FULL =
  "The browser's storage for this site is full. Export your notes in Settings, then free some disk space or empty the trash.";

/** The library's messages are for programmers. These are for the person who uses the app. */
const ADVICE: Record<string, string> = {
  store_full: FULL,
  insecure_context:
    "Browsers give storage only to secure pages. Open this one over HTTPS, or from localhost.",
  storage_unavailable:
    "The browser denies storage to this page. Leave private browsing, or allow this site to store data.",
};

export function explain(error: unknown): string {
  const { code = "", name, message } = error as Error & { code?: string };
  return ADVICE[code] ?? (name === "QuotaExceededError" ? FULL : message);
}
