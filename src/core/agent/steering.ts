import type { UserPart } from "../ports/message.js";

/** Messages on their way into runs that are under way. One that no run takes starts a turn of its own. */
export class Steering {
  readonly #waiting = new Set<{ thread: string; parts: readonly UserPart[]; owner?: string }>();

  /** Returns a function that withdraws the message, and says whether a run had taken it. */
  offer(thread: string, parts: readonly UserPart[], owner: string | undefined): () => boolean {
    const message = { thread, parts, owner };
    let taken: boolean | undefined;
    this.#waiting.add(message);
    return () => {
      taken ??= !this.#waiting.delete(message);
      return taken;
    };
  }

  /** A message that names another owner is left for its own turn, which refuses it. */
  take(thread: string, owner: string | undefined): (readonly UserPart[])[] {
    const messages = [...this.#waiting].filter(
      (message) => message.thread === thread && (message.owner ?? owner) === owner,
    );
    for (const message of messages) this.#waiting.delete(message);
    return messages.map(({ parts }) => parts);
  }
}
