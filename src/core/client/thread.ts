import type { AgentInput } from "../agent/input.js";
import type { Mark } from "../agent/stored/details.js";
import type {
  DetailsChange,
  NewInput,
  RunRequest,
  ThreadLink,
  ThreadSettings,
} from "../agent/stored/link.js";
import { onAbort } from "../async.js";
import { asVictorError, invalidArgument, VictorError } from "../errors.js";
import { checkOptions } from "../options.js";
import { stopwatch } from "../time.js";
import type { ThreadEvent } from "../view/fold.js";
import type { ThreadView } from "../view/view.js";
import { type ClientTool, runCall } from "./client-tools.js";
import { Follower, pause, type ThreadState } from "./follower.js";

/** How long a message or an answer is tried while the server is out of reach. */
const PATIENCE_MS = 60_000;

/** The options of `client.thread()` and `useThread()`. */
export interface ThreadOptions {
  /** The tools that run here. A call to any other waits among the view's `interrupts`. */
  tools?: readonly ClientTool[];
  /** For staff: whose thread it is. */
  owner?: string;
  /** Hears events as they happen, such as `partial_output`. It misses those of a time without a connection. */
  onEvent?(event: ThreadEvent): void;
}

/** The options of `thread.send()`. */
export interface SendOptions {
  /** A message with a key that the thread has had is not added again. The default is a new key. */
  key?: string;
  /** If the thread is running: refuse with `busy`, which is the default, or wait for its end. */
  ifBusy?: "throw" | "queue";
  /** If the thread is paused: refuse with `thread_paused`, which is the default, or give up what it waits for. */
  ifPaused?: "throw" | "decline";
}

/** Whether a resume would take the turn further. After these reasons the model has had its last word. */
export const canGoOn = ({ status, reason = "" }: ThreadView) =>
  status !== "done" && !["denied", "incomplete", "length"].includes(reason);

/** The input that began the thread's latest turn. */
export const lastInputOf = ({ messages }: ThreadView) => messages.findLast(({ turn }) => turn !== undefined);

const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const stoppedEarly = () => new VictorError("aborted", "It was stopped before it was sent.");

const textOf = (input: AgentInput) =>
  [input]
    .flat()
    .map((part) => (typeof part === "string" ? part : ((part as { text?: string })?.text ?? "")))
    .join("");

/**
 * One thread, as a user interface uses it. Get one from `client.thread(id)`. What runs the thread resolves with
 * the view once the turn has ended, failed or paused. It rejects if it was refused, and then nothing was stored.
 */
export class ClientThread {
  readonly #follower: Follower;
  /** Aborted by `close`. */
  #open = new AbortController();
  /** Aborted by `stop`, which ends the tries of what is still on its way. */
  #trying = new AbortController();
  /** Whether `load` was called. If not, it follows only while it is at work. */
  #isKept = false;
  #atWork = 0;
  /** Set while the events come in the response to its own request. It resolves once that has begun or failed. */
  #own: Promise<void> | undefined;
  /** The latest message, while it is under way. */
  #latest: { same: string; sent: Promise<ThreadView> } | undefined;
  /** The turn that its latest message began. */
  #ownTurn: number | undefined;
  #stopping: Promise<unknown> | undefined;
  /** The calls that were taken up, and their work while it lasts. */
  readonly #calls = new Map<string, { ending: AbortController; work?: Promise<unknown> }>();

  /** @internal */
  constructor(
    readonly id: string,
    private readonly link: ThreadLink,
    private readonly options: ThreadOptions,
  ) {
    this.#follower = new Follower(link, options.onEvent);
    this.subscribe(() => this.#runCalls());
  }

  /** The thread's status, messages and interrupts. */
  get view(): ThreadView {
    return this.state.view;
  }

  /** The view, with the title, the settings and the state of the connection. */
  get state(): ThreadState {
    return this.#follower.state;
  }

  /** Calls `listener` after each change of `state`. Returns a function that ends that. */
  subscribe(listener: (view: ThreadView) => void): () => void {
    const own = (view: ThreadView) => listener(view);
    this.#follower.listeners.add(own);
    return () => void this.#follower.listeners.delete(own);
  }

  /**
   * Reads the history, and then follows the thread until `close`. If the server is out of reach it rejects, and
   * keeps trying.
   */
  async load(): Promise<ThreadView> {
    this.#isKept = true;
    this.#reopen();
    for (const event of ["online", "visibilitychange"])
      globalThis.document && addEventListener(event, this.#look, { signal: this.#open.signal });
    await this.#refresh();
    return this.view;
  }

  /** Stops following. A run goes on without it. */
  close(): void {
    this.#isKept = false;
    this.#open.abort();
    this.#follower.stop();
    this.#endCalls([]);
  }

  /** Adds a message. Sending the same one again while the first is under way counts once. */
  async send(input: AgentInput, options: SendOptions = {}): Promise<ThreadView> {
    checkOptions("send()", options, ["key", "ifBusy", "ifPaused"]);
    return this.#send({ input, ...options });
  }

  /** Replaces the message that has this `turn`, and all after it. New text keeps its attachments. */
  async edit(turn: number, input: AgentInput): Promise<ThreadView> {
    return this.#send({ input, rewind: turn, keepAttachments: typeof input === "string" });
  }

  /** Continues a turn that failed or was stopped. After one that is done, it asks for another answer. */
  async retry(): Promise<ThreadView> {
    await this.#stopping;
    if (!this.#follower.isFresh) await this.#work(() => this.#refresh());
    if (canGoOn(this.view)) return this.#act({});
    const last = lastInputOf(this.view);
    if (!last || last.isScheduled)
      throw invalidArgument("The latest turn has no user's message to answer again.");
    return this.edit(last.turn as number, textOf(last.parts as AgentInput));
  }

  /** Answers one of the view's `interrupts`. An approval also takes `true` or `false`. */
  answer(id: string, value: unknown): Promise<ThreadView> {
    const kind = this.view.interrupts.find((own) => own.id === id)?.kind;
    const isConsent = typeof value === "boolean" && (kind === "approval" || kind === "policy");
    return this.#act({ answers: { [id]: isConsent ? { approved: value } : value } });
  }

  /** Stops the run, whoever began it. */
  stop(): Promise<ThreadView> {
    this.#trying.abort();
    this.#trying = new AbortController();
    const stopped = this.#work(async () => {
      await this.#own;
      await this.link.cancel().catch((error) => error.code === "thread_not_found" || Promise.reject(error));
      await this.#rest();
    });
    this.#stopping = stopped.catch(() => {});
    return stopped;
  }

  /** An empty title goes back to the start of the first message. */
  async rename(title: string): Promise<void> {
    await this.#change({ title });
    if (title.trim()) this.#follower.set({ title });
    await this.#work(() => this.#refresh());
  }

  /** Marks the turn that has this number as good or bad, for the inspector. `null` takes its mark away. */
  async mark(turn: number, value: Mark["value"] | null, options: { note?: string } = {}): Promise<void> {
    checkOptions("mark()", options, ["note"]);
    await this.#change({ mark: { turn, value, ...options } });
    await this.#work(() => this.#refresh());
  }

  /** Changes some of the settings, for the turns that follow. `client.settings()` lists the choices. */
  async choose(settings: ThreadSettings): Promise<void> {
    if (!this.state.isLoaded) await this.#work(() => this.#refresh());
    await this.#own;
    if (this.view.status !== "empty") await this.#change({ settings });
    this.#follower.set({ settings: { ...this.state.settings, ...settings } });
  }

  /** Stops the thread and deletes it. */
  async delete(): Promise<void> {
    await this.link.delete();
    await this.#work(() => this.#rest());
  }

  async #change(details: DetailsChange): Promise<void> {
    await this.link.change(details).catch((error) => {
      this.#follower.showError(error);
      throw error;
    });
  }

  #send(message: Omit<NewInput, "key"> & { key?: string }): Promise<ThreadView> {
    const same = JSON.stringify(message, (_, value) =>
      value instanceof Blob ? [(value as File).name, value.size] : value,
    );
    if (this.#latest?.same === same) return this.#latest.sent;
    const sent = this.#act({ ...message, key: message.key ?? newId() }).finally(() => {
      if (this.#latest?.sent === sent) this.#latest = undefined;
    });
    this.#latest = { same, sent };
    return sent;
  }

  /** It lasts until the tools that run here have answered too. */
  #act(request: RunRequest): Promise<ThreadView> {
    return this.#work(async () => {
      await this.#run(request);
      if ("input" in request) this.#ownTurn = lastInputOf(this.view)?.turn;
      for (let calls = this.#callsAtWork(); calls.length; calls = this.#callsAtWork())
        await Promise.all(calls);
    });
  }

  async #work(work: () => Promise<void>): Promise<ThreadView> {
    this.#reopen();
    this.#atWork++;
    try {
      await work();
      return this.view;
    } finally {
      if (!--this.#atWork && !this.#isKept) this.#follower.stop();
    }
  }

  async #run(request: RunRequest): Promise<void> {
    const [closed, stopped, waited] = [this.#open.signal, this.#trying.signal, stopwatch()];
    const isInput = "input" in request;
    if (isInput) this.#follower.set({ sending: textOf(request.input) });
    if (this.#stopping) await this.#stopping;
    for (let tries = 1; ; tries++) {
      try {
        if (!this.state.isLoaded) await this.#refresh();
        if (stopped.aborted || (closed.aborted && tries > 1)) throw stoppedEarly();
        await this.#try(request, tries === 1);
        return await this.#rest();
      } catch (thrown) {
        const error = asVictorError(thrown, "run_failed", "The request");
        // An earlier try may have begun this very run. The key then makes the next one count as a repeat.
        if (error.code === "busy" && (tries > 1 || "answers" in request)) await this.#rest();
        else if (error.code !== "unreachable" || waited() > PATIENCE_MS) {
          this.#follower.set({ sending: undefined });
          if (this.state.isLoaded) await this.#refresh().catch(() => {});
          this.#follower.showError(error);
          throw error;
        }
        await pause(tries, stopped);
      }
    }
  }

  /**
   * The events come in the response, since the watch may reach another process, which has only the journal. But
   * they fit the view only if that is known to end where the run begins. Otherwise the watch shows the run.
   */
  async #try(request: RunRequest, isFirst: boolean): Promise<void> {
    const { view, settings } = this.state;
    const isOwn = isFirst && !this.#own && view.status !== "running";
    const isNew = "input" in request && view.status === "empty" && Object.keys(settings).length > 0;
    const leaving = new AbortController();
    let [hasBegun, begin, unsubscribe] = [false, () => {}, () => {}];
    if (isOwn) {
      this.#follower.stop();
      this.#own = new Promise((resolve) => {
        begin = resolve;
      });
    }
    try {
      for await (const event of this.link.run(
        isNew ? { ...request, settings, keepSettings: true } : request,
        leaving.signal,
      )) {
        if (leaving.signal.aborted) break;
        // A stop came while it was in the queue.
        if (
          !hasBegun &&
          "input" in request &&
          (event as { result?: ThreadView }).result?.reason === "aborted"
        )
          throw stoppedEarly();
        const sent = hasBegun || !("input" in request) ? {} : { sending: undefined };
        if (isOwn && (event as { code?: string }).code !== "events_lost") this.#follower.show([event], sent);
        else if (!hasBegun) this.#follower.set(sent);
        // Only now, so that a page that sends and then moves on loses no message.
        if (!hasBegun) unsubscribe = onAbort(this.#open.signal, () => leaving.abort());
        hasBegun = true;
        begin();
      }
      if (!hasBegun) throw new VictorError("unreachable", "The connection ended before the run began.");
    } catch (error) {
      if (!hasBegun) throw error;
    } finally {
      unsubscribe();
      begin();
      if (isOwn) this.#own = undefined;
      this.#look();
    }
  }

  #reopen(): void {
    if (this.#open.signal.aborted) this.#open = new AbortController();
  }

  readonly #look = (): void => {
    if (!this.#own && !this.#open.signal.aborted && (this.#isKept || this.#atWork)) this.#follower.start();
  };

  async #refresh(): Promise<void> {
    this.#look();
    await this.#until(() => this.#follower.isFresh || !!this.#follower.failure || !!this.#own);
    if (this.#follower.failure) throw this.#follower.failure;
  }

  /** Resolves once the thread is not running, or can no longer be followed. */
  #rest(): Promise<void> {
    const follower = this.#follower;
    if (follower.isFresh || !this.#isKept) this.#look();
    return this.#until(
      () => (follower.isFresh && this.view.status !== "running") || follower.failure?.retryable === false,
    );
  }

  #until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const { signal } = this.#open;
      if (signal.aborted || holds()) return resolve();
      const end = () => {
        for (const undo of subscriptions) undo();
        resolve();
      };
      const subscriptions = [this.subscribe(() => holds() && end()), onAbort(signal, end)];
    });
  }

  #callsAtWork(): Promise<unknown>[] {
    return [...this.#calls.values()].flatMap(({ work }) => work ?? []);
  }

  #endCalls(open: readonly { id: string }[]): void {
    for (const [id, { ending }] of this.#calls) {
      if (open.some((own) => own.id === id)) continue;
      ending.abort();
      // One whose answer is under way is still waited for.
      if (!this.#calls.get(id)?.work || this.#open.signal.aborted) this.#calls.delete(id);
    }
  }

  /** Not during a run, which hides the interrupts, and may be for the answer to another call. */
  #runCalls(): void {
    const { view } = this;
    if (!this.#follower.isFresh || view.status === "running") return;
    this.#endCalls(view.interrupts);
    for (const { id, kind, value } of view.interrupts) {
      const tool =
        kind === "tool" &&
        !this.#calls.has(id) &&
        this.options.tools?.find(({ name }) => name === value.tool);
      if (!tool) continue;
      const call: { ending: AbortController; work?: Promise<unknown> } = { ending: new AbortController() };
      const [{ signal }, by] = [call.ending, newId()];
      this.#calls.set(id, call);
      call.work = runCall(tool, {
        thread: this.id,
        args: value.args,
        signal,
        isOwn: this.#atWork > 0 || lastInputOf(view)?.turn === (this.#ownTurn ?? -1),
        claim: () => this.link.claim(id, by),
        answer: (result) => this.#work(() => this.#run({ answers: { [id]: result } })),
      })
        .catch((error) => signal.aborted || this.#follower.showError(error))
        .then(() => delete call.work);
    }
  }
}
