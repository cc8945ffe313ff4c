import type { MaybePromise } from "../async.js";
import { VictorError } from "../errors.js";
import { type Json, toJson } from "../json.js";
import type { Files } from "../ports/files.js";
import type { Shell } from "../ports/shell.js";
import type { Entry } from "../ports/store.js";
import type { EntryType, History } from "./entry.js";
import type { EventOrigin, Listener, Progress, Remarks } from "./events.js";
import type { Journal } from "./journal.js";
import { type Interrupt, interruptIn, type Opening, type Question, type StopReason } from "./turns.js";

const MAX_NESTING = 100;

type Kind = Interrupt["kind"] | "wait";

/**
 * The exception that leaves a tool, hook or node when the run pauses. The pause is already recorded, so
 * catching this does not cancel it. If you catch it, throw it again.
 */
export class Pause extends Error {
  override readonly message = "The run is pausing. Let this pass: the code runs again on resume.";
}

/**
 * The exception with which `turn.stop()` ends the nearest run as `stopped`. If you catch it, throw it again.
 */
export class Halt extends Error {
  constructor(readonly reason: StopReason) {
    super(`The run is stopping: ${reason}.`);
  }
}

/** What all the scopes of one run share. */
export interface Run {
  readonly journal: Journal;
  readonly turn: Opening;
  readonly questions: Map<string, Question>;
  /** The ids of the interrupts that this run has met and found unanswered. */
  readonly pending: Set<string>;
  readonly locals: Map<unknown, unknown>;
  /** Throws if the thread's agent or graph could not begin a turn with this. */
  readonly checkInput?: (input: Json) => void;
}

/** What a scope takes from its parent, unless it is entered with its own. */
export interface Environment {
  readonly signal: AbortSignal;
  readonly origin: Omit<EventOrigin, "seq">;
  readonly listener?: Listener;
  readonly context: unknown;
  readonly metadata: unknown;
  /** The model of the nearest agent above. */
  readonly model?: { readonly contextWindow?: number };
  /** Middleware that binds every agent below, such as a policy or a budget. */
  readonly inheritedMiddleware?: readonly unknown[];
}

export function childPath(path: string, name: string): string {
  return `${path}/${name.replace(/[%/#]/g, encodeURIComponent)}`;
}

/** One visit to a place in the journal: a run, a tool call, a node or a step. */
export class Scope implements History {
  /** Whether this scope, or one inside it, waits for an answer. */
  paused = false;
  /** What the tool that runs here says about its result. */
  remarks?: Remarks;
  /** The arguments of the call that runs here, as JSON and with their defaults. */
  argumentsOfCall?: () => Promise<Json>;
  /** What the tools here and below work on, in place of their own ports. */
  ports?: { readonly files?: Files; readonly shell?: Shell };
  /** What a model is to call the conversation of an agent that runs here, in place of a name of its own. */
  conversation?: string;
  #closed = false;
  #keys: Set<string> | undefined;
  #children: Set<Promise<unknown>> | undefined;
  readonly #depth: number;

  constructor(
    readonly run: Run,
    readonly environment: Environment,
    readonly path = "",
    readonly parent?: Scope,
  ) {
    this.#depth = parent ? parent.#depth + 1 : 0;
  }

  get entries(): readonly Entry[] {
    return this.run.journal.under(this.path);
  }

  get folded(): Json | undefined {
    return this.path ? undefined : this.run.journal.history.folded;
  }

  get signal(): AbortSignal {
    return this.environment.signal;
  }

  /** Code that was given up on, after an abort or a timeout, may still be running. It cannot write. */
  get closed(): boolean {
    return this.#closed || !!this.parent?.closed;
  }

  /** Marks the whole thread as local-only, if `marked`. */
  keepLocal(marked: boolean | undefined): void {
    if (marked && !this.run.journal.localOnly) this.write("local_only", {});
  }

  close(): void {
    this.#closed = true;
  }

  checkOpen(): void {
    if (this.closed)
      throw new VictorError("run_failed", "This ctx was used after its call or node had ended.");
  }

  write(type: EntryType, data: object): Entry {
    this.checkOpen();
    return this.run.journal.write(this.path, type, data);
  }

  /** Stores what was written. Call it before any effect, since it also throws if the run was aborted. */
  async commit(): Promise<void> {
    await this.run.journal.commit();
    this.signal.throwIfAborted();
  }

  /** Delivers an event once what was written before it is stored, so a consumer never sees what a crash undoes. */
  emit(event: Progress): void {
    const { listener, origin } = this.environment;
    if (listener && !this.closed) this.run.journal.whenStored(() => listener(event, origin));
  }

  child(name: string, environment?: Partial<Environment>): Scope {
    if (this.#depth >= MAX_NESTING) {
      throw new VictorError("run_failed", `Calls, nodes and runs are nested more than ${MAX_NESTING} deep.`);
    }
    const inherited = environment ? { ...this.environment, ...environment } : this.environment;
    return new Scope(this.run, inherited, childPath(this.path, name), this);
  }

  /**
   * Runs `body` as this scope's one visit. Children that it left running settle first. If anything inside
   * paused, this throws `Pause`, whatever `body` did about it.
   */
  async visit<T>(body: (scope: Scope) => MaybePromise<T>): Promise<T> {
    try {
      const value = await body(this);
      if (this.#children?.size) await this.#settleChildren();
      if (this.paused) throw new Pause();
      return value;
    } catch (error) {
      await this.#settleChildren();
      throw this.paused ? new Pause() : error;
    } finally {
      this.close();
    }
  }

  /** Visits a child that user code asked for by `key`. The key must be new, as it finds the child on resume. */
  async spawn<T>(
    key: string,
    body: (scope: Scope) => Promise<T>,
    environment?: Partial<Environment>,
  ): Promise<T> {
    this.signal.throwIfAborted();
    if (this.paused) throw new Pause();
    this.#keys ??= new Set();
    if (this.#keys.has(key)) {
      throw new VictorError("duplicate_key", `"${key}" was used twice. Give each child its own key or name.`);
    }
    this.#keys.add(key);

    const visit = this.child(key, environment).visit(body);
    this.#children ??= new Set();
    this.#children.add(visit);
    return visit.finally(() => this.#children?.delete(visit));
  }

  /** Lets `key` be spawned again. */
  forget(key: string): void {
    this.#keys?.delete(key);
  }

  /** The question called `name` in this scope, if it was ever asked. */
  question(name: string): Question | undefined {
    return this.run.questions.get(this.#interruptId(name));
  }

  /**
   * Returns the answer to the question called `name`, or pauses the run until there is one. The fields of
   * `held` are part of the question's value until the turn ends, and are then erased.
   */
  ask(name: string, value: unknown, kind?: Kind, held?: object): Json {
    const id = this.#interruptId(name);
    const asked = this.run.questions.get(id);
    if (asked?.answer !== undefined) return asked.answer;
    if (this.closed) throw new Pause();
    if (!asked) this.#pose(id, value, kind, held);
    this.run.pending.add(id);
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) scope.paused = true;
    throw new Pause();
  }

  /** Answers a question of this scope from within the run, and asks it first if need be. */
  answer(name: string, question: unknown, kind: Kind, value: Json): void {
    const id = this.#interruptId(name);
    const asked = this.run.questions.get(id) ?? this.#pose(id, question, kind);
    this.write("answer", { id, value });
    asked.answer = value;
  }

  #pose(id: string, value: unknown, kind: Kind, held?: object): Question {
    const position = this.run.journal.under("").length;
    const entry = this.write("interrupt", { id, kind, value: toJson(value ?? null, "question"), held });
    const question = { interrupt: interruptIn(entry), position };
    this.run.questions.set(id, question);
    return question;
  }

  #interruptId(name: string): string {
    return `${this.path.slice(1)}#${name}`;
  }

  async #settleChildren(): Promise<void> {
    while (this.#children?.size) await Promise.allSettled(this.#children);
  }
}

/** Waits for all the branches, then throws if any did. A failure takes precedence over a pause. */
export async function settle<T>(branches: readonly Promise<T>[]): Promise<T[]> {
  const results = await Promise.allSettled(branches);
  const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  if (errors.length) throw errors.find((error) => !(error instanceof Pause)) ?? errors[0];
  return results.map((result) => (result as PromiseFulfilledResult<T>).value);
}
