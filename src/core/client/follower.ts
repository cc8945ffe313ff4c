// Keeps one thread's view up to date, through lost connections.

import type { Mark } from "../agent/stored/details.js";
import type { ThreadLink, ThreadSettings } from "../agent/stored/link.js";
import type { Sync } from "../agent/stored/watch.js";
import { backoff, sleep } from "../async.js";
import { asVictorError, type VictorError } from "../errors.js";
import { reduceThread, type ThreadEvent } from "../view/fold.js";
import { emptyView, type ThreadView } from "../view/view.js";

/** All that a client knows of a thread. Each change makes a new object. */
export interface ThreadState {
  view: ThreadView;
  /** The title that it was given, or else the start of its first input. */
  title: string;
  settings: ThreadSettings;
  /** The turns that were marked good or bad, by their `turn`. */
  marks: Readonly<Record<number, Mark>>;
  /** Whether the history has arrived. */
  isLoaded: boolean;
  /** Whether the server is out of reach. The client keeps trying, and the view may be behind meanwhile. */
  isOffline: boolean;
  /** The text of a message that is on its way, and not yet in the view. */
  sending?: string;
}

/** The wait before the next try, which grows to 4 s. */
export const pause = (failures: number, signal: AbortSignal) =>
  sleep(backoff(Math.min(failures, 5), 250), signal).catch(() => {});

export class Follower {
  state: ThreadState = {
    view: emptyView(),
    title: "",
    settings: {},
    marks: {},
    isLoaded: false,
    isOffline: false,
  };
  readonly listeners = new Set<(view: ThreadView) => void>();
  /** Whether the view has been brought up to date since the latest `start`. */
  isFresh = false;
  /** Why the latest try failed. */
  failure: VictorError | undefined;

  /** The view of the runs that are over, and where they end. */
  #past = { view: emptyView(), cursor: "" };
  #watching: AbortController | undefined;

  constructor(
    private readonly link: ThreadLink,
    private readonly onEvent: ((event: ThreadEvent) => void) | undefined,
  ) {}

  set(change: Partial<ThreadState>): void {
    this.state = { ...this.state, ...change };
    for (const listener of [...this.listeners]) guarded(() => listener(this.state.view));
  }

  /** Adds events of the run that is under way. */
  show(events: ThreadEvent[], more?: Partial<ThreadState>): void {
    this.set({ view: reduceThread(this.state.view, events), isOffline: false, ...more });
    for (const event of events) guarded(() => this.onEvent?.(event));
  }

  showError({ code, message }: VictorError): void {
    this.set({ view: { ...this.state.view, error: { code, message } } });
  }

  start(): void {
    this.stop();
    this.#watching = new AbortController();
    void this.#watch(this.#watching.signal);
  }

  stop(): void {
    this.#watching?.abort();
    [this.isFresh, this.failure] = [false, undefined];
  }

  async #watch(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; ) {
      try {
        for await (const update of this.link.watch(this.#past.cursor, signal)) {
          if (signal.aborted) return;
          failures = 0;
          if (update.type === "sync") this.#sync(update);
          else this.show(update.events);
        }
      } catch (error) {
        if (signal.aborted) return;
        this.failure = asVictorError(error, "store_failed", "Reading the thread");
        if (!this.failure.retryable) return this.showError(this.failure);
        this.set({ isOffline: true });
        await pause(++failures, signal);
      }
    }
  }

  #sync({ cursor, isWhole, past, open, title, settings, marks }: Sync): void {
    const before = isWhole ? emptyView() : this.#past.view;
    this.#past = { view: past.length ? reduceThread(before, past) : before, cursor };
    const view = open.length ? reduceThread(this.#past.view, open) : this.#past.view;
    [this.isFresh, this.failure] = [true, undefined];
    // Until a thread exists, only this client knows what was chosen for it.
    this.set({
      view,
      title,
      marks,
      ...(view.status !== "empty" && { settings }),
      isLoaded: true,
      isOffline: false,
    });
  }
}

/** An app's own callback must not end the following. */
function guarded(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    console.error(error);
  }
}
