import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../../src/core/errors.js";
import { memoryStore } from "../../../src/core/journal/memory-store.js";
import type { Records, Store } from "../../../src/core/ports/store.js";
import { makeDataFolder } from "../data-folder.js";
import { victorHome } from "../home.js";
import { openStore } from "../store.js";
import type { Flags } from "./flags.js";
import type { ModelChoice } from "./providers.js";
import { note } from "./terminal.js";

const MODELS = "cli.models";

export function projectDatabase({ db, folder = "." }: Flags): string {
  return db ?? join(folder, ".victor", "project.db");
}

export function userDatabase(): string {
  return join(victorHome(), "victor.db");
}

/** Lends the project's threads. Only `create` leaves a database where there was none. */
export async function withThreads<T>(
  flags: Flags,
  mode: "create" | "existing",
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const path = projectDatabase(flags);
  if (!existsSync(path)) {
    if (mode === "existing") return work(memoryStore());
    if (!flags.db) await makeDataFolder(".");
  }
  return withStore(path, work);
}

export async function withStore<T>(path: string, work: (store: Store) => Promise<T>): Promise<T> {
  const store = await openStore(path);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

// Which model a thread uses is kept with the user and not in the thread. Otherwise an imported thread or a
// cloned project could name the server that gets the user's files and key.

/** The model that a thread last used, or else the one that this project last used. */
export function rememberedModel(flags: Flags, thread: string): Promise<ModelChoice | undefined> {
  return withUserRecords(async (records) => {
    const choice =
      (await records.get(MODELS, keyOf(flags, thread))) ?? (await records.get(MODELS, keyOf(flags)));
    return choice as ModelChoice | undefined;
  });
}

export function rememberModel(flags: Flags, thread: string, choice: ModelChoice): Promise<void> {
  const keys = [keyOf(flags), keyOf(flags, thread)];
  return withUserRecords((records) =>
    records.write(
      MODELS,
      keys.map((key) => [key, choice]),
    ),
  );
}

export function forgetModel(flags: Flags, thread: string): Promise<void> {
  return withUserRecords((records) => records.write(MODELS, [[keyOf(flags, thread), undefined]]));
}

function keyOf(flags: Flags, thread?: string): string {
  return JSON.stringify([resolve(projectDatabase(flags)), thread]);
}

/** A home folder that cannot be written, as in many containers, costs only the memory of the model. */
function withUserRecords<T>(work: (records: Records) => Promise<T>): Promise<T | undefined> {
  return withStore(userDatabase(), ({ records }) => work(records)).catch((error) => {
    note(`Models cannot be remembered, so resume with --model. ${messageOf(error)}`, "yellow");
    return undefined;
  });
}
