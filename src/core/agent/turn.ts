import type { MaybePromise } from "../async.js";
import { invalidArgument } from "../errors.js";
import { contextOf, type RunContext } from "../journal/context.js";
import type { Draft, EntryType } from "../journal/entry.js";
import { type Environment, Halt, type Scope } from "../journal/scope.js";
import type { StoredVerdict } from "../journal/verdicts.js";
import type { Entry } from "../ports/store.js";
import type { Middleware, TurnContext } from "./middleware.js";
import { announceVerdict } from "./review.js";
import { Session, usageOf } from "./session.js";
import type { Settings } from "./settings.js";
import { openingEvent } from "./told.js";

/** What is inherited comes after an agent's own, and the innermost after all, so that each sees what the others did. */
export function middlewareOf({ use }: Settings, { inheritedMiddleware = [] }: Environment): Middleware[] {
  const all = [
    ...use.filter((own) => !inheritedMiddleware.includes(own)),
    ...(inheritedMiddleware as readonly Middleware[]),
  ];
  return all.sort((a, b) => Number(!!a.innermost) - Number(!!b.innermost));
}

/** Gives `session` an entry that was just written, and emits the event if it is an input, its verdict or a rewind. */
export function announce(scope: Scope, session: Session, entry: Pick<Entry, "type" | "data">): void {
  if (scope.environment.listener) {
    if (entry.type === "verdict") announceVerdict(scope, entry.data as unknown as StoredVerdict);
    const event = openingEvent(entry.type, entry.data, session, scope.path);
    if (event) scope.emit(event);
  }
  session.apply(entry);
}

type Hook = "perceive" | "plan" | "evaluate" | "compact" | "run" | "model" | "tool";

/** What the parts of the loop share during one run. */
export class Turn {
  readonly session: Session;
  readonly #middleware: readonly Middleware[];
  /** The part of it that agents below inherit. */
  readonly #inheritedMiddleware: readonly Middleware[];
  /** What the model of the latest request gave to `onAccepted`. */
  accept?: (answer: string) => Promise<void>;

  constructor(
    readonly scope: Scope,
    readonly settings: Settings,
  ) {
    this.session = new Session(scope);
    this.#middleware = middlewareOf(settings, scope.environment);
    this.#inheritedMiddleware = this.#middleware.filter(({ inherit }) => inherit);
    scope.keepLocal(this.#middleware.some(({ localOnly }) => localOnly));
  }

  /** The middleware that has this hook, the outermost first. */
  having<Name extends Hook>(name: Name): (Middleware & Required<Pick<Middleware, Name>>)[] {
    if (this.settings.hasNoModel && name !== "tool") return [];
    return this.#middleware.filter((middleware) => middleware[name]) as never;
  }

  record(type: EntryType, data: object): void {
    this.session.apply(this.scope.write(type, data));
  }

  /** Adds an input, with its verdicts, to a turn that is under way. */
  addInput(drafts: readonly Draft[]): void {
    for (const [type, data] of drafts) announce(this.scope, this.session, this.scope.write(type, data));
  }

  /** A scope inside this run, in which agents get the middleware that has `inherit`. */
  child(name: string): Scope {
    return this.scope.child(name, {
      inheritedMiddleware: this.#inheritedMiddleware,
      model: this.settings.model,
    });
  }

  /** Runs a hook in a scope of its own, where it can take steps and ask questions as a tool can. */
  hook<T>(name: string, body: (ctx: RunContext) => MaybePromise<T>): Promise<T> {
    return this.child(`${name}@${this.session.runs}`).visit((scope) => body(contextOf(scope)));
  }

  /** What a hook of `middleware` is given. */
  contextFor(middleware: Middleware, ctx: RunContext): TurnContext {
    const { scope, session, settings } = this;
    return {
      ...ctx,
      model: settings.model,
      topPath: this.#topPathOf(middleware),
      locals: scope.run.locals,
      messages: [...session.messages],
      inputAt: session.turn.inputAt ?? 0,
      tools: settings.toolbox.specs,
      usage: (path = scope.path) => usageOf({ path, entries: scope.run.journal.under(path) }),
      replacePrompt: (messages) => {
        if (session.openCalls.length)
          throw invalidArgument("A prompt cannot be replaced while a call has no result.");
        this.record("agent.compaction", { messages });
        return [...session.prompt];
      },
      stop(reason) {
        throw new Halt(reason);
      },
    };
  }

  #topPathOf(middleware: Middleware): string {
    let { scope } = this;
    while (scope.parent && scope.environment.inheritedMiddleware?.includes(middleware)) scope = scope.parent;
    return scope.path;
  }
}
