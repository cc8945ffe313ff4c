import { ulid } from "ulid";
import { withAbort } from "../async.js";
import { invalidArgument } from "../errors.js";
import { toOptionalJson } from "../json.js";
import type { Observer } from "./event-stream.js";
import type { Listener } from "./events.js";
import type { Program, StartOptions } from "./program.js";
import { endingOf } from "./root-run.js";
import { childPath, type Environment, Halt, type Scope } from "./scope.js";
import { type Outcome, type StopReason, turnsOf } from "./turns.js";

/** How the events of the run called `name` inside `parent` name it and its parent. */
export function childOrigin(parent: Scope, name: string, runId = ulid()): Environment["origin"] {
  const { origin } = parent.environment;
  return { ...origin, runId, parentRunId: origin.runId, path: childPath(parent.path, name) };
}

/**
 * Runs a program inside a call or node. Entering it again continues it, or returns what it ended with.
 * Its pause, and the abort of its parent, pass through as exceptions.
 */
export function runChild<Report>(
  parent: Scope,
  program: Program<Report>,
  options: StartOptions,
  observer?: Observer,
): Promise<Outcome & Report> {
  const { journal, turn } = parent.run;
  const shared = { thread: journal.thread, owner: turn.owner, team: turn.team };
  for (const name of ["thread", "owner", "team"] as const) {
    if (options[name] !== undefined && options[name] !== shared[name])
      throw invalidArgument(`A run with a \`parent\` has its parent's ${name}. Leave \`${name}\` out.`);
  }
  const inherited = parent.environment;
  const toBoth: Listener = (event, origin) => {
    inherited.listener?.(event, origin);
    observer?.listener(event, origin);
  };

  const body = async (scope: Scope) => {
    const stopReason = (error: unknown): StopReason => {
      parent.signal.throwIfAborted();
      if (scope.signal.aborted) return "aborted";
      if (error instanceof Halt) return error.reason;
      throw error;
    };
    scope.keepLocal(options.localOnly);
    const [own] = turnsOf(scope);
    let ending = own?.ending;
    if (!own) {
      const drafts = (await program.begin?.(scope, scope)) ?? [];
      scope.write("run.start", { kind: program.kind });
      for (const [type, data] of drafts) scope.write(type, data);
      program.announce?.(scope, drafts);
    }
    if (!ending) {
      program.check?.(scope);
      ending = endingOf(await program.advance(scope).catch(stopReason));
      scope.write("run.end", ending);
    }
    // Its caller is reading its stream, whose last events wait for this.
    if (observer) await journal.commit();
    const outcome = { ...ending, thread: journal.thread, interrupts: [] } as Outcome;
    return { ...outcome, ...(await program.report(scope)) };
  };

  const name = options.key === undefined ? "run" : `run:${options.key}`;
  return withAbort([parent.signal, options.signal, observer?.signal], ({ signal }) =>
    parent.spawn(name, body, {
      signal,
      origin: childOrigin(parent, name, observer?.runId),
      listener: observer ? toBoth : inherited.listener,
      context: options.context ?? inherited.context,
      metadata: toOptionalJson(options.metadata, "metadata") ?? inherited.metadata,
    }),
  );
}
