import { messageOf } from "../../../src/core/errors.js";
import { byId } from "../dom.js";

export interface Visit {
  root: HTMLElement;
  /** Aborted when the user goes to another screen. */
  signal: AbortSignal;
  /** The thread in the address, as it is stored. */
  id: string;
  query: URLSearchParams;
}

export type Screen = (visit: Visit) => Promise<void>;

export function showProblem(error: unknown): void {
  Object.assign(byId("problem"), { hidden: !error, textContent: error ? messageOf(error) : "" });
}

/** Shows a failure at the top of the page, unless the user has moved on. */
export async function attempt(work: () => Promise<unknown>, signal?: AbortSignal): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!signal?.aborted) showProblem(error);
  }
}

export function setTitle(title: string): void {
  document.title = `${title} · victor inspector`;
}

export const threadLink = (thread: string) => `#/threads/${encodeURIComponent(thread)}`;
export const compareLink = (fork: string) => `#/compare/${encodeURIComponent(fork)}`;

/** The fields of a form that have a value. */
export const filledIn = (form: HTMLFormElement) =>
  new URLSearchParams(
    [...(new FormData(form) as unknown as Iterable<[string, string]>)].filter(([, value]) => value.trim()),
  );
