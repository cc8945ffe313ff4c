import { Session } from "../../../src/core/agent/session.js";
import { readEntries } from "../../../src/core/journal/lease.js";
import { threadNotFound } from "../../../src/core/journal/root-run.js";
import { isTrialThread } from "../../../src/core/journal/trial.js";
import { type Outcome, outcomeOf, turnsOf } from "../../../src/core/journal/turns.js";
import type { Message } from "../../../src/core/ports/message.js";
import type { Store, ThreadStatus } from "../../../src/core/ports/store.js";
import { checkOwnDatabase } from "./data.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";

/** A thread as it stands. Unlike `Agent.state`, this needs no model. */
export async function readThread(
  store: Store,
  thread: string,
): Promise<Outcome<ThreadStatus> & { kind: string; messages: Message[]; metadata: unknown }> {
  const history = { path: "", entries: await readEntries(store, thread) };
  const turn = turnsOf(history).at(-1);
  if (!turn) throw threadNotFound(thread);
  return {
    ...outcomeOf(thread, history, turn),
    kind: turn.kind,
    messages: new Session(history).transcript,
    metadata: turn.metadata,
  };
}

/** The flags with `--continue` turned into the thread that it means. */
export async function withLatestThread(store: Store, flags: Flags): Promise<Flags> {
  if (!flags.continue) return flags;
  if (flags.thread) throw usageError("Give --continue or --thread, and not both.");
  checkOwnDatabase(flags);
  for (const { thread } of (await store.list()).filter((own) => !isTrialThread(own.thread)).slice(0, 100)) {
    const [first] = turnsOf({ path: "", entries: await store.read(thread, { to: 1 }) });
    if (first?.kind === "agent") return { ...flags, thread };
  }
  throw usageError("This folder has no thread to continue.");
}
