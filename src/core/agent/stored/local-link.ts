// The link to an agent in the same page. It does what a server would: it keeps runs going, and wakes threads.

import { onAbort } from "../../async.js";
import { asVictorError, invalidArgument } from "../../errors.js";
import { getOrCreate } from "../../get-or-create.js";
import type { RunEvent } from "../../journal/events.js";
import { every } from "../../time.js";
import type { Agent } from "../agent.js";
import { claimCall, stopElsewhere } from "./calls.js";
import type { Link, RunRequest, ThreadLink } from "./link.js";
import { storedThreads } from "./threads.js";
import { type Live, type LiveRun, watchThread } from "./watch.js";

/** After a reload, the run that it cut short goes on within this time. */
const LEASE_MS = 5000;
const WAKE_MS = 1000;

type AnyAgent = Agent<unknown, never>;

class LocalRun implements LiveRun {
  isOver = false;
  readonly stopping = new AbortController();
  readonly ended: Promise<void>;
  readonly #events: RunEvent[] = [];
  #error: unknown;
  #waiting: (() => void)[] = [];

  constructor(start: (signal: AbortSignal) => AsyncIterable<RunEvent>, onBegin: () => void) {
    const pass = () => {
      for (const wake of this.#waiting.splice(0)) wake();
    };
    this.ended = (async () => {
      try {
        for await (const event of start(this.stopping.signal)) {
          if (event.type === "error" && !event.seq) continue; // a refusal, which is thrown next
          if (this.#events.push(event) === 1) onBegin();
          pass();
        }
      } catch (error) {
        this.#error = error;
      }
      this.isOver = true;
      pass();
    })();
  }

  soFar(): RunEvent[] | undefined {
    return this.#events.length ? [...this.#events] : undefined;
  }

  async *from(start: number): AsyncGenerator<RunEvent> {
    for (let at = start; at < this.#events.length || !this.isOver; ) {
      const event = this.#events[at];
      if (event) {
        at++;
        yield event;
      } else await new Promise<void>((wake) => this.#waiting.push(wake));
    }
    if (!this.#events.length) throw asVictorError(this.#error, "run_failed", "The run");
  }
}

/** The runs and followers of an agent's threads. All its clients share them. */
class LocalRuns implements Live {
  readonly runs = new Map<LocalRun, string>();
  readonly #listeners = new Map<() => void, string>();

  runOf(thread: string): LocalRun | undefined {
    return this.of(thread).find((run) => run.soFar());
  }

  of(thread: string): LocalRun[] {
    return [...this.runs].flatMap(([run, own]) => (own === thread ? run : []));
  }

  listen(thread: string, listener: () => void): () => void {
    this.#listeners.set(listener, thread);
    return () => this.#listeners.delete(listener);
  }

  tell(thread: string): void {
    for (const [listener, own] of this.#listeners) if (own === thread) listener();
  }
}

const runsByAgent = /* @__PURE__ */ new WeakMap<object, LocalRuns>();

export function localLink(agent: AnyAgent, context: unknown): Link {
  const { store } = agent;
  const stored = storedThreads(store);
  const live = getOrCreate(runsByAgent, agent, () => new LocalRuns());
  const shared = { context, leaseMs: LEASE_MS };
  let isWaking = false;

  async function wake(): Promise<void> {
    if (isWaking) return;
    isWaking = true;
    // A store that fails is reported in the view, by the watch.
    for (const { error } of await agent.wake(shared).catch(() => [])) if (error) console.error(error.message);
    isWaking = false;
  }

  function linkTo(thread: string, owner: string | undefined): ThreadLink {
    function start(request: RunRequest, isRecovery?: boolean): LocalRun {
      async function* events(signal: AbortSignal) {
        const options = { ...shared, owner, signal, isWaking: isRecovery };
        if (!("input" in request)) return yield* agent.resumeStream(thread, request.answers, options);
        const { input, key, ifBusy, ifPaused, rewind, keepAttachments } = request;
        const kept = keepAttachments ? await stored.attachments(thread, rewind as number) : [];
        const parts = kept.length ? [kept, input].flat() : input;
        yield* agent.stream(parts, { ...options, thread, key, ifBusy, ifPaused, rewind });
      }
      const run = new LocalRun(events, () => live.tell(thread));
      live.runs.set(run, thread);
      void run.ended.then(() => live.runs.delete(run) && run.soFar() && live.tell(thread));
      return run;
    }

    async function stopOwn(): Promise<void> {
      const runs = live.of(thread);
      for (const { stopping } of runs) stopping.abort();
      await Promise.all(runs.map(({ ended }) => ended));
    }

    return {
      async *watch(cursor, signal) {
        let isRunning = false;
        const stopTimer = every(WAKE_MS, () => {
          void wake();
          // While another tab has the run, this is refused.
          if (isRunning && !live.of(thread).length) start({ answers: {} }, true);
        });
        onAbort(signal, stopTimer);
        try {
          for await (const update of watchThread(stored, live, { thread, cursor }, signal)) {
            if (update.type === "sync") isRunning = update.open.length > 0;
            yield update;
          }
        } finally {
          stopTimer();
        }
      },
      run: (request) => start(request).from(0),
      async cancel() {
        await stopOwn();
        await stopElsewhere(agent, thread);
        live.tell(thread);
      },
      claim: (interrupt, by) => claimCall(store, thread, interrupt, by),
      async change({ title, settings, mark }) {
        if (settings) throw onlyOnServers();
        await (mark ? stored.mark(thread, mark) : stored.rename(thread, title as string));
        live.tell(thread);
      },
      async delete() {
        await stopOwn();
        await store.delete(thread);
        live.tell(thread);
      },
    };
  }

  return {
    thread: linkTo,
    search: ({ owner, ...query }) =>
      owner === undefined ? stored.search(query) : Promise.reject(onlyOnServers()),
    waiting: () => Promise.reject(onlyOnServers()),
    settings: async () => ({}),
  };
}

const onlyOnServers = () => invalidArgument("Only a server has settings, owners' lists and staff.");
