// What a client's threads ask of the other side, which is a server or an agent in the same page.

import type { RunEvent } from "../../journal/events.js";
import type { Answers } from "../../journal/program.js";
import type { Interrupt } from "../../journal/turns.js";
import type { AgentInput } from "../input.js";
import type { Marking } from "./marks.js";
import type { Found, ListedThread, Search } from "./search.js";
import type { Update } from "./watch.js";

/** What a client may choose for a thread, such as the model. A server's option `settings` lists the choices. */
export type ThreadSettings = Readonly<Record<string, string>>;

/** A thread that waits for a person, as staff see it. */
export interface WaitingThread extends ListedThread {
  owner?: string;
  interrupts: Interrupt[];
}

/** The body of `POST /threads/:id/runs`. */
export interface NewInput {
  input: AgentInput;
  key: string;
  ifBusy?: "throw" | "queue";
  ifPaused?: "throw" | "decline";
  rewind?: number;
  keepAttachments?: boolean;
  settings?: ThreadSettings;
  keepSettings?: boolean;
}

export type RunRequest = NewInput | { answers?: Answers };

/** The body of `PATCH /threads/:id`. */
export interface DetailsChange {
  title?: string;
  settings?: ThreadSettings;
  mark?: Marking;
}

export interface ThreadLink {
  /** It may end at any time, and is then asked again. */
  watch(cursor: string, signal: AbortSignal): AsyncIterable<Update>;
  /** The run goes on after an abort of `signal`. */
  run(request: RunRequest, signal: AbortSignal): AsyncIterable<RunEvent>;
  cancel(): Promise<unknown>;
  /** Whether the client `by` is the one to run the tool that this interrupt asks for. */
  claim(interrupt: string, by: string): Promise<boolean>;
  change(details: DetailsChange): Promise<unknown>;
  delete(): Promise<unknown>;
}

export interface Link {
  thread(id: string, owner: string | undefined): ThreadLink;
  search(query: Search & { owner?: string }): Promise<Found>;
  waiting(page: { limit?: number; offset?: number }): Promise<WaitingThread[]>;
  settings(): Promise<Record<string, string[]>>;
}
