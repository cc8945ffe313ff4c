import { ulid } from "ulid";
import { onAbort } from "../async.js";
import { toOptionalJson } from "../json.js";
import type { Observer } from "./event-stream.js";
import type { Listener } from "./events.js";
import type { Program, StartOptions } from "./program.js";
import { endingOf } from "./root-run.js";
import { Halt, type Heritage, type Scope } from "./scope.js";
import { type Outcome, type StopReason, turnsOf } from "./turns.js";

/** What a run inside `parent` inherits differently: its events name it and its parent. */
export function childOrigin(parent: Scope, runId: string = ulid()): Pick<Heritage, "origin"> {
  const { origin } = parent.heritage;
  return { origin: { ...origin, runId, parentRunId: origin.runId } };
}

/**
 * Runs a program inside a call or node. Entering it again continues it, or returns what it ended with.
 * Its pause, and the abort of its parent, pass through as exceptions.
 */
export async function runChild<Report>(
  parent: Scope,
  program: Program<Report>,
  options: StartOptions,
  observer?: Observer,
): Promise<Outcome & Report> {
  const inherited = parent.heritage;
  const controller = new AbortController();
  const listeners = [inherited.listener, observer?.listener].filter((listener) => !!listener);
  const listener: Listener = (event, origin) => {
    for (const deliver of listeners) deliver(event, origin);
  };
  const heritage = {
    ...childOrigin(parent, observer?.runId),
    signal: controller.signal,
    listener: listeners.length ? listener : undefined,
    context: options.context ?? inherited.context,
    metadata: toOptionalJson(options.metadata, "metadata") ?? inherited.metadata,
  };

  const body = async (scope: Scope) => {
    const [turn] = turnsOf(scope);
    let ending = turn?.ending;
    if (!turn) {
      const drafts = (await program.begin?.(scope, scope.heritage)) ?? [];
      scope.write("run.start", { kind: program.kind });
      for (const [type, data] of drafts) scope.write(type, data);
    }
    if (!ending) {
      program.check?.(scope);
      ending = endingOf(await program.advance(scope).catch(stopReason));
      scope.write("run.end", ending);
    }
    // Its caller may be reading its stream, whose last events wait for this.
    if (observer) await scope.run.journal.commit();
    const outcome = { ...ending, thread: scope.run.journal.thread, interrupts: [] } as Outcome;
    return { ...outcome, ...(await program.report(scope)) };
  };

  const stopReason = (error: unknown): StopReason => {
    parent.signal.throwIfAborted();
    if (controller.signal.aborted) return "aborted";
    if (error instanceof Halt) return error.reason;
    throw error;
  };

  const subscriptions = [parent.signal, options.signal, observer?.signal].map((signal) =>
    onAbort(signal, () => controller.abort(signal?.reason)),
  );
  try {
    return await parent.spawn(options.key === undefined ? "run" : `run:${options.key}`, body, heritage);
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}
