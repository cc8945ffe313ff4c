import { VictorError } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";
import type { Shell, ShellOptions } from "../../core/ports/shell.js";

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
    const options = {
      stdin,
      timeoutMs,
      maxOutputChars: MAX_ERROR_CHARS,
      signal: AbortSignal.any([signal, this.#stop.signal]),
    };
    this.#ended = this.#serve(shell, command, options);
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

  /** Runs the server and takes its messages. It fails when the server ends, saying how. */
  async #serve(
    shell: Shell,
    command: readonly string[],
    options: ShellOptions & { timeoutMs: number },
  ): Promise<never> {
    const { MessageBuffer } = await import("./message-buffer.js");
    const buffer = new MessageBuffer();
    const onOutput = (text: string, stream: string) => {
      if (stream !== "stdout") return;
      for (const body of buffer.read(text)) this.#take((tryParseJson(body) ?? {}) as Message);
    };
    const ran = await shell.run(command, { ...options, onOutput });
    const how = ran.timedOut
      ? `did not answer in ${options.timeoutMs / 1000} s`
      : `ended with ${ran.exitCode}`;
    throw new VictorError("language_server_failed", `${command[0]} ${how}. ${ran.stderr}`.trim());
  }

  #send(message: Message): void {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    try {
      this.#input.enqueue(`Content-Length: ${new TextEncoder().encode(body).length}\r\n\r\n${body}`);
    } catch {
      // The server has ended, which whoever waits for it hears.
    }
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
