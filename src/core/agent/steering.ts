import type { UserPart } from "../ports/message.js";

/** Messages on their way into runs that are under way. One that no run takes starts a turn of its own. */
export class Steering {
  readonly #waiting = new Set<{ thread: string; parts: readonly UserPart[] }>();

  /** Returns a function that withdraws the message, and says whether a run had taken it. */
  offer(thread: string, parts: readonly UserPart[]): () => boolean {
    const message = { thread, parts };
    let taken: boolean | undefined;
    this.#waiting.add(message);
    return () => {
      taken ??= !this.#waiting.delete(message);
      return taken;
    };
  }

  take(thread: string): (readonly UserPart[])[] {
    const messages = [...this.#waiting].filter((message) => message.thread === thread);
    for (const message of messages) this.#waiting.delete(message);
    return messages.map(({ parts }) => parts);
  }
}
