import { Session } from "../../../src/core/agent/session.js";
import { readEntries } from "../../../src/core/journal/lease.js";
import { threadNotFound } from "../../../src/core/journal/root-run.js";
import { type Outcome, outcomeOf, turnsOf } from "../../../src/core/journal/turns.js";
import type { Message } from "../../../src/core/ports/message.js";
import type { Store, ThreadStatus } from "../../../src/core/ports/store.js";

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
