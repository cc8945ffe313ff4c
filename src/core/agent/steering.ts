import type { Scope } from "../journal/scope.js";
import type { Admission } from "./admission.js";

interface Offer {
  thread: string;
  owner?: string;
  /** Shows the message to the `input` hooks, unless they have seen it. */
  admit(running: Scope): Promise<Admission>;
}

/** Messages on their way into runs that are under way. One that no run takes starts a turn of its own. */
export class Steering {
  readonly #waiting = new Set<Offer>();

  /** Returns a function that withdraws the message, and says whether a run had taken it. */
  offer(offer: Offer): () => boolean {
    let taken: boolean | undefined;
    this.#waiting.add(offer);
    return () => {
      taken ??= !this.#waiting.delete(offer);
      return taken;
    };
  }

  /**
   * Hands the run each message that may join it. One that names another owner, or that middleware denies, asks
   * about or fails on, is left for its own turn. That turn reports the cause to whoever sent it.
   */
  async deliver(running: Scope, add: (admission: Admission) => void): Promise<void> {
    const { journal, turn } = running.run;
    for (const offer of this.#waiting) {
      if (offer.thread !== journal.thread || (offer.owner ?? turn.owner) !== turn.owner) continue;
      const admission = await offer.admit(running).catch(() => undefined);
      running.signal.throwIfAborted();
      if (admission?.passes && this.#waiting.delete(offer)) add(admission);
    }
  }
}
