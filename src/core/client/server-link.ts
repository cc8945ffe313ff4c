import type { AgentInput, InputPart } from "../agent/input.js";
import type { Link, ThreadLink } from "../agent/stored/link.js";
import type { Update } from "../agent/stored/watch.js";
import { type MaybePromise, onAbort, sleep } from "../async.js";
import { messageOf, VictorError } from "../errors.js";
import { after } from "../time.js";

/** The server sends something every 15 s, so a stream that is silent for this long is dead. */
const SILENCE_MS = 45_000;
/** A socket that has died says nothing, so it is replaced after this long. */
const SOCKET_MS = 120_000;
/** A browser has six connections to an HTTP/1.1 server, so a hidden tab gives up its own and only looks this often. */
const HIDDEN_MS = 15_000;

/** How `connect()` reaches a server. */
export interface ServerLinkOptions {
  /** Sent with every request, such as `authorization`. A function is called for each, so it can renew a token. */
  headers?: HeadersInit | (() => MaybePromise<HeadersInit>);
  /** Used in place of the global `fetch`. */
  fetch?(url: string, init: RequestInit): MaybePromise<Response>;
}

const unreachable = (url: string, why: string) =>
  new VictorError("unreachable", `The server at ${url} cannot be reached: ${why}`, { retryable: true });

function queryOf(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export function serverLink(
  url: string,
  { headers, fetch: send = (...args) => fetch(...args) }: ServerLinkOptions,
): Link {
  const base = url.replace(/\/?$/, "/");
  /** A proxy may not let sockets through. */
  let socketFailures = 0;

  async function request(path: string, method = "GET", body?: object, signal?: AbortSignal) {
    const own = new Headers(typeof headers === "function" ? await headers() : headers);
    if (signal) own.set("accept", "text/event-stream");
    if (body) own.set("content-type", "application/json");
    const init = { method, headers: own, body: JSON.stringify(body), signal };
    const response = await (async () => send(base + path, init))().catch((error) => {
      throw unreachable(base, messageOf(error));
    });
    const { ok, status } = response;
    if (ok) return response;
    const { code, message } = (await response.json().catch(() => {}))?.error ?? {};
    const retryable = status >= 500 || status === 408 || status === 429;
    if (code && message) throw new VictorError(code, message, { retryable });
    if (retryable) throw unreachable(base, `status ${status}`);
    const kind = status === 401 ? "unauthorized" : status === 403 ? "forbidden" : "not_found";
    throw new VictorError(kind, `${base + path} answered with status ${status}.`);
  }

  const read = async (path: string) => (await request(path)).json();

  async function* stream<Frame>(path: string, signal: AbortSignal, body?: object): AsyncGenerator<Frame> {
    const leaving = new AbortController();
    const leave = () => leaving.abort();
    const unsubscribe = onAbort(signal, leave);
    let stopTimer = after(SILENCE_MS, leave);
    try {
      const response = await request(path, body && "POST", body, leaving.signal);
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
      onAbort(leaving.signal, () => reader?.cancel().catch(() => {}));
      if (!reader || !response.headers.get("content-type")?.includes("text/event-stream"))
        throw new VictorError("not_found", `${base + path} sends no events. Is that the address of the app?`);
      let unfinished = "";
      for (;;) {
        const { done, value } = await reader.read().catch((error) => {
          throw unreachable(base, messageOf(error));
        });
        if (done) return;
        stopTimer();
        stopTimer = after(SILENCE_MS, leave);
        // Our server writes each frame as one line. A parser for any server's events would be an eighth of the client.
        const lines = value.split("\n");
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() as string;
        for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
      }
    } finally {
      stopTimer();
      unsubscribe();
      leave();
    }
  }

  /** A Durable Object sleeps while its thread rests, and closes this socket when something happens. */
  async function waitOnSocket(ticket: string, signal: AbortSignal): Promise<void> {
    const address = new URL(`${base}sockets/${ticket}`, globalThis.location?.href);
    const closed = new AbortController();
    const close = () => closed.abort();
    const unsubscribe = onAbort(signal, close);
    socketFailures++;
    const socket = Object.assign(new WebSocket(address.href.replace(/^http/, "ws")), {
      onopen() {
        socketFailures = 0;
      },
      onmessage: close,
      onclose: close,
      onerror: close,
    });
    await sleep(SOCKET_MS, closed.signal).catch(() => {});
    unsubscribe();
    socket.close();
  }

  function thread(id: string, owner: string | undefined): ThreadLink {
    const pathOf = (rest = "", query = {}) =>
      `threads/${encodeURIComponent(id)}${rest}${queryOf({ owner, ...query })}`;
    return {
      async *watch(cursor, signal) {
        const socket = socketFailures < 2 && "WebSocket" in globalThis ? 1 : undefined;
        let [ticket, isResting] = ["", false];
        for await (const frame of stream<Update | { type: "socket"; ticket: string }>(
          pathOf("/watch", { cursor, socket }),
          signal,
        )) {
          if (frame.type === "socket") ticket = frame.ticket;
          else yield frame;
          isResting = frame.type === "sync" && !frame.open.length && !!globalThis.document?.hidden;
          if (isResting) break;
        }
        if (signal.aborted) return;
        if (ticket) await waitOnSocket(ticket, signal);
        else await sleep(isResting ? HIDDEN_MS : 100, signal);
      },
      async *run(given, signal) {
        const body = "input" in given ? { ...given, input: await asJson(given.input) } : given;
        yield* stream(pathOf("input" in given ? "/runs" : "/resume"), signal, body);
      },
      cancel: () => request(pathOf("/cancel"), "POST"),
      claim: async (interrupt, by) =>
        (await (await request(pathOf("/claims"), "POST", { interrupt, by })).json()).isYours,
      change: (details) => request(pathOf(), "PATCH", details),
      delete: () => request(pathOf(), "DELETE"),
    };
  }

  return {
    thread,
    search: (query) => read(`threads${queryOf(query)}`),
    waiting: async (page) => (await read(`waiting${queryOf(page)}`)).threads,
    settings: () => read("settings"),
  };
}

/** The input with its files and bytes in base64. */
async function asJson(input: AgentInput): Promise<unknown> {
  const encode = async (given: InputPart) => {
    const part = given instanceof Blob ? { type: "file", data: given } : given;
    const data = (part as { data?: string | File })?.data;
    if (typeof data !== "object") return part;
    const bytes = new Uint8Array(await new Blob([data]).arrayBuffer());
    const text = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
    return { mediaType: data.type, name: data.name, ...(part as object), data: btoa(text) };
  };
  return Array.isArray(input) ? Promise.all(input.map(encode)) : input;
}
