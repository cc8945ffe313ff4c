import type { MaybePromise } from "../async.js";
import { invalidArgument } from "../errors.js";
import { contextOf, type RunContext } from "../journal/context.js";
import type { EntryType } from "../journal/entry.js";
import { type Environment, Halt, type Scope } from "../journal/scope.js";
import type { Middleware, TurnContext } from "./middleware.js";
import { Session, usageOf } from "./session.js";
import type { Settings } from "./settings.js";

/** What is inherited comes after an agent's own, and policies after all, so that each sees what the others did. */
export function middlewareOf({ use }: Settings, { inheritedMiddleware = [] }: Environment): Middleware[] {
  const all = [
    ...use.filter((own) => !inheritedMiddleware.includes(own)),
    ...(inheritedMiddleware as readonly Middleware[]),
  ];
  return all.sort((a, b) => Number(!!a.guard) - Number(!!b.guard));
}

/** What the parts of the loop share during one run. */
export class Turn {
  readonly session: Session;
  readonly middleware: readonly Middleware[];
  /** The part of it that agents below inherit. */
  readonly inheritedMiddleware: readonly Middleware[];
  /** What the model of the latest request gave to `onAccepted`. */
  accept?: (answer: string) => Promise<void>;

  constructor(
    readonly scope: Scope,
    readonly settings: Settings,
  ) {
    this.session = new Session(scope);
    this.middleware = middlewareOf(settings, scope.environment);
    this.inheritedMiddleware = this.middleware.filter(({ inherit }) => inherit);
  }

  record(type: EntryType, data: object): void {
    this.session.apply(this.scope.write(type, data));
  }

  /** A scope inside this run, in which agents get the middleware that has `inherit`. */
  child(name: string): Scope {
    return this.scope.child(name, { inheritedMiddleware: this.inheritedMiddleware });
  }

  /** Runs a hook in a scope of its own, where it can take steps and ask questions as a tool can. */
  hook<T>(name: string, body: (ctx: TurnContext) => MaybePromise<T>): Promise<T> {
    return this.child(`${name}@${this.session.turns}`).visit((scope) =>
      body(this.contextFor(contextOf(scope))),
    );
  }

  contextFor(ctx: RunContext): TurnContext {
    return {
      ...ctx,
      model: this.settings.model,
      path: this.scope.path,
      messages: [...this.session.messages],
      inputAt: this.session.turn.inputAt ?? 0,
      tools: this.settings.toolbox.specs,
      usage: () => usageOf(this.scope),
      replacePrompt: (messages) => {
        if (this.session.openCalls.length)
          throw invalidArgument("A prompt cannot be replaced while a call has no result.");
        this.record("agent.compaction", { messages });
        return [...this.session.prompt];
      },
      stop(reason) {
        throw new Halt(reason);
      },
    };
  }
}
