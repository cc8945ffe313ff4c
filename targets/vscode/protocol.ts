// The extension has three parts, which call each other: the agent's process, the editor and the chat page.
import type { ThreadSettings } from "../../src/core/agent/stored/link.js";
import type { ListedThread } from "../../src/core/agent/stored/search.js";
import type { ThreadState } from "../../src/core/client/follower.js";
import type { UserPart } from "../../src/core/ports/message.js";

/** The state of the open thread. Its view has only the messages that follow the first `kept`, which are as before. */
export interface Update {
  thread: string;
  state: ThreadState;
  kept: number;
  /** The choices of model and approval mode. */
  choices: Record<string, string[]>;
  /** The tools whose changes to files can be shown and undone. */
  editTools: string[];
  /** Whether the thread's model is a small one, which the harness guides. */
  hasHarness: boolean;
  /** The files that are saved if the command that waits is allowed. */
  wouldSave: string[];
}

/** What a call would do to one file. A side is absent where there is no file. */
export interface TextChange {
  path: string;
  before?: string;
  after?: string;
}

/** Something of the editor's that goes with a message. */
export interface Clipping {
  kind: "file" | "selection" | "problems";
  name: string;
  text: string;
  /** The same in few words, for a small model. */
  brief: string;
}

/** An unsaved file, as the editor has it, and as it would save it. */
export interface Unsaved {
  text: string;
  bytes: Uint8Array;
  version: number;
}

/** What a person can do with the open thread. Whatever runs it resolves once it has ended or paused. */
export interface ThreadActions {
  answer(interrupt: string, value: unknown): Promise<void>;
  edit(turn: number, text: string): Promise<void>;
  retry(): Promise<void>;
  stop(): Promise<void>;
  choose(settings: ThreadSettings): Promise<void>;
}

export interface AgentOptions {
  model?: string;
  baseUrl?: string;
  preset?: string;
  mayDownload: boolean;
}

/** What the agent's process offers. */
export interface AgentCalls extends ThreadActions {
  start(options: AgentOptions): Promise<"ready" | "needs download">;
  open(thread: string): Promise<void>;
  send(parts: UserPart[], clippings: Clipping[]): Promise<void>;
  threads(search: string, limit: number): Promise<ListedThread[]>;
  rename(title: string): Promise<void>;
  delete(): Promise<void>;
  /** Returns the paths that were restored. */
  undo(): Promise<string[]>;
  /** Both sides of each file in a diff. It is empty unless they show all that the diff says. */
  changesIn(diff: string): Promise<TextChange[]>;
  /** A file's path in the folder, if the model may see it. */
  shownPath(file: string): Promise<string | undefined>;
  setUnsaved(files: string[]): void;
}

/** What the editor offers to the agent's process. */
export interface EditorCalls extends UnsavedCalls {
  show(update: Update): void;
  note(line: string): void;
}

/** A file is named by its absolute path. */
export interface UnsavedCalls {
  readUnsaved(file: string): Promise<Unsaved | undefined>;
  /** Returns false, and changes nothing, if the file is no longer at that version. */
  writeUnsaved(file: string, text: string, version: number): Promise<boolean>;
  save(file: string): Promise<boolean>;
}

/** Stands in the page in place of the chat. Each button runs one of the editor's commands. */
export interface Hold {
  text: string;
  buttons: { label: string; command: string }[];
}

/** What the page offers. */
export interface PageCalls {
  show(update: Update): void;
  hold(hold: Hold | undefined): void;
  offer(clippings: Pick<Clipping, "kind" | "name">[]): void;
  /** Shows a line under the conversation, until the next message. */
  tell(text: string, isProblem: boolean): void;
  focus(): void;
}

/** What the editor offers to the page. */
export interface ViewCalls extends ThreadActions {
  ready(): void;
  send(parts: UserPart[], kinds: Clipping["kind"][]): Promise<void>;
  review(interrupt: string): Promise<void>;
  undo(): Promise<void>;
  press(button: number): void;
}

/** A call lasts as long as a turn does. */
export const NO_TIME_LIMIT = { timeout: -1 };
