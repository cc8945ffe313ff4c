import { VictorError } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";
import type { Shell } from "../../core/ports/shell.js";

const MAX_ERROR_CHARS = 500;

interface Message {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

/** Takes the server's requests and notifications. What it returns answers a request. */
export type Listener = (method: string, params: never) => unknown;

/** JSON-RPC with a language server, over its standard streams. It lasts until `close`, the signal or the time limit. */
export class Connection {
  readonly #waiting = new Map<unknown, (message: Message) => void>();
  readonly #stop = new AbortController();
  readonly #ended: Promise<never>;
  #input!: ReadableStreamDefaultController<string>;
  #pieces: Uint8Array<ArrayBuffer>[] = [];
  #received = 0;
  #needed = 1;
  #lastId = 0;

  constructor(
    shell: Shell,
    command: readonly string[],
    { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
    private readonly listener: Listener,
  ) {
    const stdin = new ReadableStream<string>({
      start: (controller) => {
        this.#input = controller;
      },
    });
    const onOutput = (text: string, stream: string) => stream === "stdout" && this.#receive(text);
    const options = { stdin, onOutput, timeoutMs, maxOutputChars: MAX_ERROR_CHARS };
    this.#ended = shell
      .run(command, { ...options, signal: AbortSignal.any([signal, this.#stop.signal]) })
      .then((ran) => {
        const how = ran.timedOut ? `did not answer in ${timeoutMs / 1000} s` : `ended with ${ran.exitCode}`;
        throw new VictorError("language_server_failed", `${command[0]} ${how}. ${ran.stderr}`.trim());
      });
    this.#ended.catch(() => {});
  }

  /** Settles as `work` does, unless the server ends first. */
  whileAlive<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.#ended]);
  }

  async request<T>(method: string, params: object): Promise<T> {
    const id = ++this.#lastId;
    const answer = new Promise<Message>((resolve) => this.#waiting.set(id, resolve));
    this.#send({ id, method, params });
    const { result, error } = await this.whileAlive(answer);
    if (error) throw new VictorError("language_server_failed", error.message.slice(0, MAX_ERROR_CHARS));
    return result as T;
  }

  notify(method: string, params: object): void {
    this.#send({ method, params });
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#ended.catch(() => {});
  }

  #send(message: Message): void {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    try {
      this.#input.enqueue(`Content-Length: ${new TextEncoder().encode(body).length}\r\n\r\n${body}`);
    } catch {
      // The server has ended, which whoever waits for it hears.
    }
  }

  /** Lengths are in bytes. Pieces are joined only once a whole message is there, or a long one would cost its square. */
  #receive(text: string): void {
    const piece = new TextEncoder().encode(text);
    this.#pieces.push(piece);
    this.#received += piece.length;
    if (this.#received < this.#needed) return;

    let bytes = new Uint8Array(this.#received);
    let at = 0;
    for (const next of this.#pieces) {
      bytes.set(next, at);
      at += next.length;
    }
    for (;;) {
      const header = /Content-Length: *(\d+)[\s\S]*?\r\n\r\n/i.exec(
        new TextDecoder().decode(bytes.subarray(0, 200)),
      );
      const start = header ? header.index + header[0].length : 0;
      this.#needed = header ? start + Number(header[1]) : bytes.length + 1;
      if (bytes.length < this.#needed) break;
      this.#take(
        (tryParseJson(new TextDecoder().decode(bytes.subarray(start, this.#needed))) ?? {}) as Message,
      );
      bytes = bytes.subarray(this.#needed);
    }
    this.#pieces = [bytes];
    this.#received = bytes.length;
  }

  #take(message: Message): void {
    const { id, method, params } = message;
    if (!method) this.#waiting.get(id)?.(message);
    else {
      const result = this.listener(method, params as never) ?? null;
      if (id !== undefined) this.#send({ id, result });
    }
  }
}
