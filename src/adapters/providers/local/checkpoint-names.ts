import { digestOf } from "../../../core/digest.js";
import { type Store, sharedRecordsOf } from "../../../core/ports/store.js";
import type { Keeper } from "../../../core/records/copies.js";
import { hasThread, noteCheckpoint } from "./checkpoint-notes.js";

const NAMESPACE = "victor.checkpoints";
const KEY = "llamacpp";
const COPY = /^(victor-\d+\.bin) (.+)$/;

/** Whose a file is. Until `isSaved`, it may still hold the conversation that had it before. */
type Row = {
  /** The digest of the conversation's name. */
  id?: string;
  file: string;
  server?: string;
  isSaved?: boolean;
  /** Version 0.1 stored this in place of `id`, and noted nothing with the thread. */
  conversation?: string;
};

/** The most recently used come first. */
async function tableIn(store: Store): Promise<readonly Row[]> {
  return ((await sharedRecordsOf(store).get(NAMESPACE, KEY)) ?? []) as Row[];
}

function updateTable(store: Store, change: (table: Row[]) => Row[]): Promise<Row[]> {
  return sharedRecordsOf(store).update(NAMESPACE, KEY, (stored = []) => change(stored as Row[]));
}

export const keeperNameOf = (server: string) => `llamacpp:${server}`;

/** The servers that have the store's checkpoints. They are for showing: a database must not choose whom we call. */
export async function checkpointServers(store: Store): Promise<string[]> {
  return [...new Set((await tableIn(store)).flatMap(({ server }) => server ?? []))];
}

/**
 * llama.cpp cannot delete a checkpoint, so their number is bounded by writing to the same few names.
 * Two stores on one server may pick the same name, which costs a prefill and nothing else.
 */
export class CheckpointNames {
  /** The server's address with no query, which may hold a key. */
  readonly server: string;

  constructor(
    root: string,
    readonly count: number,
  ) {
    this.server = root
      .replace(/\?.*/, "")
      .replace(/^(\w+:\/\/)localhost(?![^:/])/, (_, scheme) => `${scheme}127.0.0.1`);
  }

  async find(store: Store, id: string): Promise<string | undefined> {
    return (await tableIn(store)).find((row) => row.id === id)?.file;
  }

  /** The conversation's own file, else an unused one, else that of the conversation that has waited longest. */
  async claim(store: Store, thread: string, id: string, keeper: Keeper): Promise<string | undefined> {
    const { server, count } = this;
    const names = Array.from({ length: count }, (_, index) => `victor-${index}.bin`);
    const [first] = await updateTable(store, (stored) => {
      const table = stored.filter(({ file }) => names.includes(file));
      const unused = names.filter((name) => !table.some(({ file }) => file === name));
      const own = table.find((row) => row.id === id);
      const file =
        own?.file ?? unused[Math.floor(Math.random() * unused.length)] ?? (table.at(-1) as Row).file;
      return [
        own?.server === server ? own : { id, file, server },
        ...table.filter((row) => row.file !== file),
      ];
    });
    const { file } = first as Row;
    return (await noteCheckpoint(store, thread, keeper, `${file} ${id}`)) ? file : undefined;
  }

  async markSaved(store: Store, id: string, file: string): Promise<void> {
    const isOwn = (row: Row) => row.id === id && row.file === file && row.server === this.server;
    await updateTable(store, (table) => table.map((row) => (isOwn(row) ? { ...row, isSaved: true } : row)));
  }

  /** The conversations and the files in the ids that `claim` noted. */
  read(copies: readonly string[]): { id: string; file: string }[] {
    return copies.flatMap((copy) => {
      const [, file, id] = COPY.exec(copy) ?? [];
      return file && id ? { id, file } : [];
    });
  }

  /** Frees the conversations' names, and returns the files that may still hold one of them. */
  async release(store: Store, copies: readonly { id: string; file: string }[]): Promise<string[]> {
    const ids = new Set(copies.map(({ id }) => id));
    const others = await updateTable(store, (table) => table.filter(({ id = "" }) => !ids.has(id)));
    const isOverwritten = (file: string) =>
      others.some((row) => row.file === file && row.isSaved && row.server === this.server);
    return [...new Set(copies.map(({ file }) => file))].filter((file) => !isOverwritten(file));
  }

  /** Notes the files of version 0.1 with their threads, and erases those whose thread is gone. */
  async migrate(store: Store, keeper: Keeper): Promise<void> {
    for (const { conversation, file } of await tableIn(store)) {
      if (conversation === undefined) continue;
      const id = await digestOf(conversation);
      // The name is the thread's id and then a path, and an id may have slashes too.
      const parts = conversation.split("/");
      const threads: string[] = [];
      for (const thread of parts.map((_, index) => parts.slice(0, index + 1).join("/")))
        if (await hasThread(store, thread)) threads.push(thread);
      for (const thread of threads.length ? threads : [conversation])
        await noteCheckpoint(store, thread, keeper, `${file} ${id}`);
      const migrated = threads.length ? { id, file, server: this.server } : [];
      await updateTable(store, (table) =>
        table.flatMap((row) => (row.conversation === conversation ? migrated : row)),
      );
    }
  }
}
