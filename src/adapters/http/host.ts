// What all the requests to one server have in common.
import { invalidArgument } from "../../core/errors.js";
import { checkChoice } from "../../core/options.js";
import { split } from "../../core/records/owners.js";
import type { Reminder } from "../../core/records/reminders.js";
import { Catalog } from "../catalog.js";
import type { LiveRuns } from "./live-runs.js";
import type { ServedOptions, ServerOptions } from "./options.js";
import type { Authorize } from "./roles.js";
import { runnableOf, variantOf } from "./settings.js";
import { readTarget } from "./targets.js";
import type { FindRunner } from "./unattended.js";

export interface Host extends Pick<ServerOptions, "settings" | "context"> {
  catalog: Catalog;
  live: LiveRuns;
  authorize?: Authorize;
  /** Sees to it that a thread which has had a signal is woken. `keep` keeps a Worker alive for that. */
  wakeFor?(reminder: Reminder, env: unknown, keep: (work: Promise<unknown>) => void): unknown;
  /** Middleware that binds every agent in a run of this thread. */
  imposedOn?(thread: string): Promise<unknown[] | undefined>;
  /** Set where a client can wait on a socket. It gives a ticket for one, which the next change closes. */
  socketTicket?(): string;
}

export function hostOf(options: ServedOptions & Pick<ServerOptions, "context">, live: LiveRuns): Host {
  const { authorize, settings, context } = options;
  if (authorize !== undefined && typeof authorize !== "function")
    throw invalidArgument("`authorize` must be a function that returns true to allow an action.");
  if (context !== undefined && typeof context !== "function")
    throw invalidArgument("A server's `context` is a function, as in context: (owner) => ({ db }).");
  checkChoice("sync", options.sync, [true, false]);
  return { catalog: new Catalog(options), live, authorize, settings, context };
}

/** Finds what a thread was last run with. One that other code began goes to whatever has its tool or node. */
export function runnerFinder(host: Host, env?: unknown): FindRunner {
  const { catalog } = host;
  return async (thread, { served, owner, due }) => {
    if (served?.hasContext && !host.context)
      throw invalidArgument(
        `Thread "${thread}" ran with the \`context\` from \`auth\`, which is not stored. To let the server go on with it, give createApp() a \`context\` too.`,
      );
    const [kind = "agents", name] = await readTarget(catalog.store, thread, split(thread).thread);
    const offered =
      served || name || !due
        ? catalog.find(kind, name)
        : catalog.all.find(({ runnable }) => runnable.owns?.(due));
    if (!offered) return undefined;
    const variant = await variantOf(host, thread, { before: served?.settings });
    const context = await host.context?.(owner, env as never);
    return { runnable: runnableOf(offered, variant), context, imposed: await host.imposedOn?.(thread) };
  };
}
