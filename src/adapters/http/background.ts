// How a server on Node or Deno looks after its store's threads with no request.
import { inBackground } from "#background";
import { onAbort } from "../../core/async.js";
import { messageOf } from "../../core/errors.js";
import { readRecent } from "../../core/journal/snapshot.js";
import { servedIn } from "../../core/journal/turns.js";
import { type Host, runnerFinder } from "./host.js";
import { Unattended } from "./unattended.js";

const LOOK_MS = 1000;
/** A look lasts as long as its runs. Several may overlap, so that one long run holds up no other. */
const MAX_LOOKS = 4;
/** How long a thread that cannot be recovered is left alone. */
const RETRY_MS = 60_000;

/** Where a restarted server finishes its runs, it should not have to wait long for its own old leases. */
export const LEASE_MS = inBackground ? 8000 : undefined;

export class Background {
  /** The running threads that are not to be tried before a time. */
  #leftAlone = new Map<string, number>();
  #looks = 0;
  #isRecovering = false;
  #lastProblem = "";

  constructor(
    private readonly host: Host,
    private readonly signal: AbortSignal | undefined,
  ) {}

  unattended(env?: unknown): Unattended {
    return new Unattended(this.host.catalog.store, this.host.live, runnerFinder(this.host, env));
  }

  /** Resolves when the runs that it began have ended. */
  async look(env?: unknown): Promise<void> {
    const unattended = this.unattended(env);
    const [ends] = await Promise.all([this.#recover(unattended), unattended.wake(this.signal)]);
    await Promise.all(ends);
  }

  /** The timer keeps neither the process nor the app alive. */
  static start(weak: WeakRef<Background>, signal: AbortSignal | undefined): void {
    const stop = inBackground?.(LOOK_MS, () => {
      const background = weak.deref();
      if (background) void background.#tick(stop);
      else stop?.();
    });
    if (stop) onAbort(signal, stop);
  }

  async #tick(stop?: () => void): Promise<void> {
    if (this.#looks >= MAX_LOOKS) return;
    this.#looks++;
    try {
      await this.look();
      this.#lastProblem = "";
    } catch (error) {
      const problem = messageOf(error);
      if (/\b(?:is|was|been) closed\b|CLIENT_CLOSED|\bnot open\b/i.test(problem)) stop?.();
      else if (problem !== this.#lastProblem) console.error(error);
      this.#lastProblem = problem;
    } finally {
      this.#looks--;
    }
  }

  /** Only the runs that a server began. A command or a script on the same store has tools and approvals of its own. */
  async #recover(unattended: Unattended): Promise<Promise<unknown>[]> {
    if (this.#isRecovering) return [];
    this.#isRecovering = true;
    const [{ store }, { live }] = [this.host.catalog, this.host];
    const [ends, leftAlone]: [Promise<unknown>[], Map<string, number>] = [[], new Map()];
    try {
      for (const { thread } of await store.list({ status: "running", isUnheld: true })) {
        if (this.signal?.aborted || live.get(thread)?.isIdle === false) continue;
        const until = this.#leftAlone.get(thread) ?? 0;
        leftAlone.set(thread, until > Date.now() ? until : Date.now() + RETRY_MS);
        if (until > Date.now()) continue;
        try {
          if (!servedIn(thread, (await readRecent(store, thread)).entries)) continue;
          const run = await unattended.recover(thread);
          const end = run?.refusal().then((refusal) => {
            if (refusal && refusal.code !== "busy")
              console.error(`Thread "${thread}" cannot go on: ${refusal.message}`);
            else leftAlone.set(thread, Date.now() + LOOK_MS);
            return run.ended;
          });
          if (end) ends.push(end);
        } catch (error) {
          console.error(error);
        }
      }
      this.#leftAlone = leftAlone;
      return ends;
    } finally {
      this.#isRecovering = false;
    }
  }
}
