import { EventSourceParserStream } from "eventsource-parser/stream";
import type { RunEvent } from "../../src/core/journal/events.js";
import { byId } from "./dom.js";
import { keepTypedToken, storedToken } from "./token.js";

const RECONNECT_MS = 1000;

export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const pathOf = (thread: string, rest = "") => `threads/${encodeURIComponent(thread)}${rest}`;

/** A GET, or with a body a POST. It asks for the token if the server wants one. */
export async function request(path: string, body?: object, init: RequestInit = {}): Promise<Response> {
  const token = storedToken();
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...init.headers };
  const response = await fetch(path, {
    ...init,
    headers,
    ...(body && { method: init.method ?? "POST", body: JSON.stringify(body) }),
  });
  if (response.ok) return response;
  if (response.status === 401) return askForToken().then(() => request(path, body, init));
  const { error } = await response.json();
  throw new Refusal(error.code, error.message);
}

export const read = async <T>(path: string): Promise<T> => (await request(path)).json();

function askForToken(): Promise<void> {
  const dialog = byId<HTMLDialogElement>("sign-in");
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    const keep = () => resolve(keepTypedToken(byId<HTMLInputElement>("token").value));
    dialog.addEventListener("close", keep, { once: true });
  });
}

/** A run's events. If the connection drops, it rejoins the thread where it was. */
export async function* eventsOf(
  thread: string,
  signal: AbortSignal,
  start?: [path: string, body: object],
): AsyncGenerator<RunEvent> {
  let lastId = "";
  const connect = (path: string, body?: object) =>
    request(path, body, { signal, headers: { accept: "text/event-stream", "last-event-id": lastId } });
  let response = start && (await connect(...start));
  for (; !signal.aborted; response = undefined) {
    try {
      response ??= await connect(pathOf(thread, "/events"));
      if (response.status === 204) return;
      const messages = (response.body as ReadableStream)
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      for (let next = await messages.read(); !next.done && !signal.aborted; next = await messages.read()) {
        const event: RunEvent = JSON.parse(next.value.data);
        lastId = next.value.id ?? "";
        yield event;
        if (event.type === "stream_end" || event.type === "error") return;
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
