import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { badAddress, isAddress, isPostgres, shownAddress } from "../../../src/adapters/postgres/address.js";
import type { SqlStoreOptions } from "../../../src/adapters/sql/store.js";
import { isEmpty } from "../../../src/adapters/sync/contents.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { LOCK } from "../../../src/core/journal/locked.js";
import { memoryStore } from "../../../src/core/journal/memory-store.js";
import { canonicalJson } from "../../../src/core/json.js";
import type { Records, Store } from "../../../src/core/ports/store.js";
import { type Keeper, noteCopy } from "../../../src/core/records/copies.js";
import { removeRecords } from "../../../src/core/records/pages.js";
import { closeDataFolder, makeDataFolder } from "../data-folder.js";
import { removeCheckpointsOf } from "../embedded/checkpoint-files.js";
import { victorHome } from "../home.js";
import { connectLibsql } from "../sqlite/libsql.js";
import { openFile, openStore } from "../store.js";
import { variable } from "../variables.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import type { ModelChoice } from "./providers.js";
import { note } from "./terminal.js";

const MODELS = "cli.models";
/** Every model that a project has used, since its server may keep checkpoints. */
const USED = "cli.used";

/** A file, or the address of a Postgres database, which may have a password. */
export function projectDatabase({ db, folder = "." }: Flags): string {
  if (db && isAddress(db) && !isPostgres(db))
    throw badAddress("The one in --db or VICTOR_DB is not. It takes no quotes or prefix.");
  return db ?? join(folder, ".victor", "project.db");
}

/** The latest thread in Postgres may be anyone's, from any folder. */
export function checkOwnDatabase(flags: Flags): void {
  if (isPostgres(projectDatabase(flags)))
    throw usageError(
      "Others may share a Postgres database, so name the thread. victor sessions list shows them.",
    );
}

export const hasDatabase = (place: string) => isPostgres(place) || existsSync(place);
export const shownDatabase = (place: string) => (isPostgres(place) ? shownAddress(place) : place);

async function openAt(place: string, onDelete?: SqlStoreOptions["onDelete"]): Promise<Store> {
  if (!isPostgres(place)) return onDelete ? openFile(connectLibsql, place, {}, onDelete) : openStore(place);
  const postgres = await import("../../../src/adapters/postgres/index.js");
  return postgres.openStore(place, { listenUrl: variable("VICTOR_DB_LISTEN"), onDelete });
}

export function userDatabase(): string {
  return join(victorHome(), "victor.db");
}

/** Lends the project's threads. Only `create` leaves a database where there was none. */
export async function withThreads<T>(
  flags: Flags,
  mode: "create" | "existing",
  work: (store: Store) => Promise<T>,
  isForHub = false,
): Promise<T> {
  if (mode === "existing" && !hasDatabase(projectDatabase(flags))) return work(memoryStore());
  return lend(await openThreads(flags, isForHub), work);
}

/** Opens the project's threads. However one of them is deleted, the user's database forgets it too. */
export async function openThreads(flags: Flags, isForHub = false): Promise<Store> {
  const [path, folder] = [projectDatabase(flags), flags.folder ?? "."];
  if (!flags.db) await (existsSync(path) ? closeDataFolder(folder) : makeDataFolder(folder));
  const keeper: Keeper = { name: MODELS, erase: (threads) => forgetModels(flags, threads) };
  const file = await openAt(path, async (thread) => {
    await removeCheckpointsOf(thread, store);
    // What is noted now is erased after the rows, for a whole batch of threads at once.
    await noteCopy(store, thread, keeper, thread);
  });
  const store: Store = await unlocked(file, shownDatabase(path), isForHub).catch(async (error) => {
    await file.close();
    throw error;
  });
  return store;
}

/** VICTOR_PASSPHRASE opens an encrypted database, and encrypts a new one. For a hub it has a use with any database. */
async function unlocked(store: Store, path: string, isForHub: boolean): Promise<Store> {
  const [passphrase, isLocked] = [variable("VICTOR_PASSPHRASE"), await store.records.get(...LOCK)];
  if (isLocked && !passphrase)
    throw new VictorError("wrong_key", `"${path}" is encrypted. Set VICTOR_PASSPHRASE.`);
  if (!passphrase) return store;
  if (isLocked || (await isEmpty(store)))
    return (await import("../../../src/adapters/sync/encryption/encrypted.js")).encrypted(store, {
      passphrase,
    });
  if (!isForHub)
    note(
      `"${path}" was made without VICTOR_PASSPHRASE, and stays in the clear. To encrypt it, restore a backup into a new database.`,
      "yellow",
    );
  return store;
}

export async function withStore<T>(path: string, work: (store: Store) => Promise<T>): Promise<T> {
  return lend(await openAt(path), work);
}

/** Removes a database that is closed, with its log. */
export async function removeDatabase(path: string): Promise<void> {
  for (const ending of ["", "-wal", "-shm"]) await rm(path + ending, { force: true });
}

async function lend<T>(store: Store, work: (store: Store) => Promise<T>): Promise<T> {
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
  return withUserRecords(async (records) => {
    await records.write(
      MODELS,
      keys.map((key) => [key, choice]),
    );
    await addUsed(records, flags, choice);
  });
}

/** For a server or an editor, whose threads remember no model. */
export function rememberUse(flags: Flags, choice: ModelChoice): Promise<void> {
  return withUserRecords((records) => addUsed(records, flags, choice));
}

async function addUsed(records: Records, flags: Flags, choice: ModelChoice): Promise<void> {
  await records.update(USED, keyOf(flags), (used = []) => distinct([choice, ...(used as ModelChoice[])]));
}

/** The models that the project has used, beginning with the one that is remembered for `thread`. */
export async function modelsUsed(flags: Flags, thread = ""): Promise<ModelChoice[]> {
  if (!existsSync(userDatabase())) return [];
  const remembered = await rememberedModel(flags, thread);
  const used = await withUserRecords(async (records) => {
    // Version 0.1 kept no list, and only the model of each thread.
    const ofThreads = await records.list(MODELS, { prefix: keyOf(flags).replace(/null\]$/, "") });
    return [(await records.get(USED, keyOf(flags))) ?? [], ofThreads.map(([, choice]) => choice)].flat();
  });
  return distinct([remembered ?? [], (used ?? []) as ModelChoice[]].flat());
}

function distinct(choices: readonly ModelChoice[]): ModelChoice[] {
  return [...new Map(choices.map((choice) => [canonicalJson(choice), choice])).values()];
}

async function forgetModels(flags: Flags, threads: readonly string[]): Promise<void> {
  if (!existsSync(userDatabase())) return;
  await withStore(userDatabase(), async ({ records }) => {
    await removeRecords(
      records,
      MODELS,
      threads.map((thread) => keyOf(flags, thread)),
    );
    await records.wipe?.("all");
  }).catch((error) =>
    note(`${userDatabase()} may still name the deleted threads. ${messageOf(error)}`, "yellow"),
  );
}

function keyOf(flags: Flags, thread?: string): string {
  const place = projectDatabase(flags);
  return JSON.stringify([isPostgres(place) ? shownAddress(place) : resolve(place), thread]);
}

/** A home folder that cannot be written, as in many containers, costs only the memory of the model. */
function withUserRecords<T>(work: (records: Records) => Promise<T>): Promise<T | undefined> {
  return withStore(userDatabase(), ({ records }) => work(records)).catch((error) => {
    note(`Models cannot be remembered, so resume with --model. ${messageOf(error)}`, "yellow");
    return undefined;
  });
}
