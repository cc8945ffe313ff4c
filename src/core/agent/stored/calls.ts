// The calls that a thread leaves to its clients: who runs each, and what becomes of them at a stop.
import type { RunEvent } from "../../journal/events.js";
import type { Answers } from "../../journal/program.js";
import type { Outcome } from "../../journal/turns.js";
import type { Store, ThreadStatus } from "../../ports/store.js";
import { threadNamespace } from "../../records/copies.js";

/** A client renews its claim while the call lasts. Once it has been silent for this long, another may take over. */
const CLAIM_MS = 5000;

type Claims = Record<string, { by: string; until: number }>;

/** Whether the client `by` is the one to run the call of this interrupt. */
export async function claimCall(
  { records }: Store,
  thread: string,
  id: string,
  by: string,
): Promise<boolean> {
  const claims = await records.update(threadNamespace(thread), "claims", (stored): Claims => {
    const held = Object.entries((stored ?? {}) as Claims).filter(([, { until }]) => until > Date.now());
    const isTaken = held.some(([own, claim]) => own === id && claim.by !== by);
    return Object.fromEntries(isTaken ? held : [...held, [id, { by, until: Date.now() + CLAIM_MS }]]);
  });
  return claims[id]?.by === by;
}

interface Stoppable {
  state(thread: string): Promise<unknown>;
  resumeStream(thread: string, answers: Answers, options: object): AsyncIterable<RunEvent>;
}

/** Ends a run that is not in this process, or that waits for a client's tool. Any other pause stays. */
export async function stopElsewhere(runnable: Stoppable, thread: string): Promise<void> {
  const { status, interrupts } = (await runnable.state(thread)) as Outcome<ThreadStatus>;
  const calls = interrupts.filter(({ kind }) => kind === "tool");
  if (status !== "running" && !calls.length) return;
  const answers = Object.fromEntries(
    calls.map(({ id }) => [id, { toolError: "The user stopped this call." }]),
  );
  // Its writer finds the lease gone, and stops.
  for await (const _ of runnable.resumeStream(thread, answers, {
    takeover: true,
    signal: AbortSignal.abort(),
  }));
}
