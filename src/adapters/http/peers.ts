// The other servers on one store. Through its channel they tell each other when a thread changes, pass on a run's
// events to a server that has a follower, and stop each other's runs. A message may be lost, so nothing relies on one.
import { ulid } from "ulid";
import { getOrCreate } from "../../core/get-or-create.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Json } from "../../core/json.js";
import type { Channel } from "../../core/ports/store.js";
import { after, every } from "../../core/time.js";
import { Broadcast, isLast, lostEvent } from "./broadcast.js";

const EVERYONE = "";
/** How long the server that has a thread's run may take to answer. */
const ANSWER_MS = 2000;
/** A server that passes on a run says so this often. After three silences it is taken to be gone. */
const PULSE_MS = 2000;

type Message =
  | { type: "changed"; thread: string; from: string; isNew: boolean }
  | { type: "follow"; thread: string; from: string; request: string; wantsEnded: boolean }
  | { type: "stop"; thread: string; from: string; request: string }
  | { type: "answer"; request: string; run?: string; isRecovery?: boolean; event?: RunEvent };
type Answer = Message & { type: "answer" };

/** The runs of this server. */
export interface OwnRuns {
  /** The run in progress, or else the latest that is still in memory. */
  latest(thread: string): Broadcast | undefined;
  /** Returns nothing if the thread has no run here. */
  stop(thread: string): Promise<void> | undefined;
  /** Another server has changed the thread, or a run of another can be followed. */
  changed(thread: string, isNew: boolean): void;
}

export class Peers {
  readonly #id = ulid();
  /** Who waits for the answers to each request. */
  readonly #requests = new Map<string, (answer: Answer) => void>();
  /** The runs of other servers that are followed here. */
  readonly #followed = new Map<
    string,
    { run: Promise<Broadcast | undefined>; found?: Broadcast; lose(): void }
  >();
  readonly close: () => void;

  constructor(
    private readonly channel: Channel,
    private readonly own: OwnRuns,
  ) {
    const ends = [EVERYONE, this.#id].map((topic) =>
      channel.listen(topic, (message) => this.#hear(message as Message)),
    );
    this.close = () => {
      for (const end of ends) end();
    };
  }

  /** `isNew` says that a run has begun, or that the thread is gone, so that no earlier run is its latest. */
  tell(thread: string, isNew: boolean): void {
    this.#send(EVERYONE, { type: "changed", thread, from: this.#id, isNew });
  }

  /** The run of another server that is followed here already. */
  runOf(thread: string): Broadcast | undefined {
    const { found } = this.#followed.get(thread) ?? {};
    return found?.isOver ? undefined : found;
  }

  /** The thread's run in progress, if another server has it. With `wantsEnded`, its latest. */
  async follow(thread: string, wantsEnded = false): Promise<Broadcast | undefined> {
    if (!this.channel.isOpen) return undefined;
    return getOrCreate(this.#followed, thread, () => this.#mirror(thread, wantsEnded)).run;
  }

  /** Resolves once a server has stopped the thread's runs, or none has answered. */
  async stop(thread: string, isRunning: boolean): Promise<void> {
    const request = ulid();
    this.#send(EVERYONE, { type: "stop", thread, from: this.#id, request });
    if (!isRunning || !this.channel.isOpen) return;
    await new Promise<void>((resolve) => {
      const cancel = after(ANSWER_MS, resolve);
      this.#requests.set(request, () => resolve(cancel()));
    });
    this.#requests.delete(request);
  }

  #send(topic: string, message: Message): void {
    this.channel.send(topic, message as Json);
  }

  #hear(message: Message): void {
    if (message.type === "answer") {
      this.#requests.get(message.request)?.(message);
      return;
    }
    const { thread, from } = message;
    if (from === this.#id) return;
    if (message.type === "changed") {
      if (message.isNew) this.#followed.get(thread)?.lose();
      this.own.changed(thread, message.isNew);
    } else if (message.type === "follow") {
      const run = this.own.latest(thread);
      if (run && (message.wantsEnded || !run.isOver)) void this.#passOn(run, from, message.request);
    } else
      void this.own.stop(thread)?.then(() => this.#send(from, { type: "answer", request: message.request }));
  }

  async #passOn(run: Broadcast, to: string, request: string): Promise<void> {
    const send = (event?: RunEvent) =>
      this.#send(to, { type: "answer", request, run: run.id, isRecovery: run.isRecovery, event });
    const stopPulse = every(PULSE_MS, () => send());
    for await (const event of run.from(0)) send(event);
    stopPulse();
  }

  /** A copy of another server's run, with its id, so that a client may come back to either. */
  #mirror(thread: string, wantsEnded: boolean) {
    const request = ulid();
    const events = new TransformStream<RunEvent, RunEvent>();
    const writer = events.writable.getWriter();
    let [count, resolve] = [0, (_?: Broadcast) => {}];
    let cancel = after(ANSWER_MS, () => end());
    const end = (last?: RunEvent) => {
      cancel();
      this.#requests.delete(request);
      this.#followed.delete(thread);
      if (followed.found) void writer.write(last ?? lostEvent(followed.found.id, count));
      resolve(undefined);
    };
    const followed = {
      run: new Promise<Broadcast | undefined>((own) => {
        resolve = own;
      }),
      found: undefined as Broadcast | undefined,
      // Before the answer, the new run is the one that will be passed on.
      lose: () => followed.found && end(),
    };
    this.#requests.set(request, ({ run, isRecovery = false, event }) => {
      followed.found ??= new Broadcast(
        eventsOf(events.readable),
        (own) => (!own.seq || isLast(own)) && this.own.changed(thread, false),
        run,
      );
      if (run !== followed.found.id) return;
      resolve(Object.assign(followed.found, { isRecovery }));
      cancel();
      cancel = after(3 * PULSE_MS, () => end());
      if (!event) return;
      if (event.seq !== count) end();
      else if (isLast(event)) end(event);
      else void writer.write(event);
      count++;
    });
    this.#send(EVERYONE, { type: "follow", thread, from: this.#id, request, wantsEnded });
    return followed;
  }
}

async function* eventsOf(stream: ReadableStream<RunEvent>): AsyncGenerator<RunEvent> {
  for (const reader = stream.getReader(); ; ) yield (await reader.read()).value as RunEvent;
}
