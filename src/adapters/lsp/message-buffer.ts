// It is loaded with the first server, and imports nothing of ours, so that other bundles stay as they are.
import { AbstractMessageBuffer } from "vscode-jsonrpc";

/**
 * Splits what a server writes into messages. The library's ready-made readers are each for Node or for browsers
 * alone, so this gives its portable part the web's bytes and text.
 */
export class MessageBuffer extends AbstractMessageBuffer {
  /** The length of the message whose headers have been read. */
  #length: number | undefined;

  /** Adds a piece of output, and gives the text of each message that is now whole. */
  *read(piece: string): Generator<string> {
    this.append(piece);
    for (;;) {
      if (this.#length === undefined) {
        const headers = this.tryReadHeaders(true);
        if (!headers) return;
        this.#length = Number(headers.get("content-length") ?? 0);
      }
      const body = this.tryReadBody(this.#length);
      if (!body) return;
      this.#length = undefined;
      yield new TextDecoder().decode(body);
    }
  }

  /** Only headers are read through this. It keeps the one that matters, since a server may print a banner before it. */
  protected override toString(headers: Uint8Array): string {
    const [length] = /Content-Length: *\d+/i.exec(new TextDecoder().decode(headers)) ?? [];
    return length ? `${length}\r\n\r\n` : "";
  }

  protected fromString(text: string): Uint8Array {
    return new TextEncoder().encode(text);
  }

  protected emptyBuffer(): Uint8Array {
    return new Uint8Array();
  }

  protected allocNative(length: number): Uint8Array {
    return new Uint8Array(length);
  }

  protected asNative(bytes: Uint8Array, length?: number): Uint8Array {
    return bytes.subarray(0, length);
  }
}
