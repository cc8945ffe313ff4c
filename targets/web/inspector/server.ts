import type { ThreadTrace } from "../../../src/adapters/inspector/routes.js";
import { connect } from "../../../src/core/client/connect.js";
import type { Detail } from "../../../src/core/inspect/detail.js";
import { split } from "../../../src/core/records/owners.js";
import { signedFetch } from "../api.js";

/** An app may mount the page under any path. */
export const BASE = location.pathname.replace(/\/?$/, "/");

export const client = connect(BASE, { fetch: signedFetch });

export async function request(path: string, body?: object): Promise<Response> {
  const init = body && {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json" },
  };
  const response = await signedFetch(BASE + path, init).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => undefined)) ?? {};
  throw new Error(error?.message ?? `The server answered with status ${response.status}.`);
}

export const read = async <Value>(path: string, body?: object): Promise<Value> =>
  (await request(path, body)).json();

/** The path of one of a thread's routes. `stored` is its id with any owner's prefix. */
export function pathOf(stored: string, route: string, query: Record<string, string> = {}): string {
  const { thread, owner } = split(stored);
  return `threads/${encodeURIComponent(thread)}/${route}?${new URLSearchParams({ ...query, ...(owner && { owner }) })}`;
}

export const readTrace = (stored: string, query?: Record<string, string>) =>
  read<ThreadTrace>(pathOf(stored, "trace", query));
export const readDetail = (stored: string, position: number) =>
  read<Detail>(pathOf(stored, `entries/${position}`));

export function clientThread(stored: string) {
  const { thread, owner } = split(stored);
  return client.thread(thread, { owner });
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
