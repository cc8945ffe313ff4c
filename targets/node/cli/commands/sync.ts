import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isPostgres } from "../../../../src/adapters/postgres/address.js";
import type { LiveSync, SyncOptions, SyncResult } from "../../../../src/adapters/sync/index.js";
import { onAbort } from "../../../../src/core/async.js";
import type { VictorError } from "../../../../src/core/errors.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { variable } from "../../variables.js";
import { hasDatabase, projectDatabase, removeDatabase, withStore, withThreads } from "../data.js";
import { usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { headersIn } from "../pairs.js";
import { progressCount } from "../progress.js";
import { stopSignal } from "../signals.js";
import { note, print, printJson, printTable } from "../terminal.js";

/** It is loaded on demand, since most commands need no cipher. */
const library = () => import("../../../../src/adapters/sync/index.js");

export const sync: Command = {
  summary: "Sync the project's database with a hub, or with another database",
  operands: ["<url|file>"],
  flags: ["db", "token", "header", "device", "live", "json"],
  async run([target = ""], flags) {
    const options = { signal: stopSignal(), device: flags.device };
    if (/^https?:\/\//i.test(target)) {
      const [path, all] = [projectDatabase(flags), { ...options, ...forHub(flags) }];
      const isNew = !hasDatabase(path);
      return withThreads(flags, "create", (store) => syncWith(store, target, all, flags), true).catch(
        async (error) => {
          // The new database has been given the mistyped passphrase, and would refuse the right one.
          if (isNew && error.code === "wrong_key" && !(await withStore(path, (store) => store.list())).length)
            await removeDatabase(path);
          throw error;
        },
      );
    }
    if (/^[\w.-]+:(?:\d|\/\/)/.test(target) && !isPostgres(target))
      throw usageError(`The address of a hub begins with https:// or http://, and "${target}" does not.`);
    if (flags.token || flags.header)
      throw usageError("--token and --header are for a hub, whose address begins with https://.");
    if (!hasDatabase(target) && !existsSync(dirname(target)))
      throw usageError(`There is no folder "${dirname(target)}". Is its drive there?`);
    if (!hasDatabase(target)) note(`There is no database "${target}", so it is made.`);
    return withThreads(flags, "create", (store) =>
      withThreads({ db: target }, "create", (other) => syncWith(store, other, options, flags)),
    );
  },
};

function forHub(flags: Flags): SyncOptions {
  const [token, passphrase] = [flags.token ?? variable("VICTOR_TOKEN"), variable("VICTOR_PASSPHRASE")];
  return {
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headersIn(flags) },
    ...(passphrase && { passphrase }),
  };
}

async function syncWith(
  store: Store,
  other: Store | string,
  given: SyncOptions,
  flags: Flags,
): Promise<void> {
  const { sync: once, keepSynced, isEncrypted } = await library();
  // An encrypted store has the passphrase already, and passes on a change of it.
  const { passphrase: _, ...rest } = given;
  const shown = progressCount();
  const options: SyncOptions = {
    ...((await isEncrypted(store)) ? rest : given),
    onProgress: ({ sent, received }) => shown(`Sent ${sent}, received ${received}`),
  };
  if (!flags.live) return show(await once(store, other, options), flags);

  note("Syncing until Ctrl-C.", "dim");
  let problem = "";
  let live: LiveSync | undefined;
  const ending = new Promise<VictorError | void>((end) => {
    onAbort(options.signal, end);
    live = keepSynced(store, other, {
      ...options,
      onSync(result) {
        if (result.sent || result.received || problem) show(result, flags);
        problem = "";
      },
      onError(error) {
        if (!error.retryable) end(error);
        else if (error.message !== problem) note(`${error.message} Trying again.`, "yellow");
        problem = error.message;
      },
    });
  });
  const error = await ending;
  await live?.stop();
  if (error) throw error;
}

function show(result: SyncResult, flags: Flags): void {
  if (flags.json) {
    printJson(result);
    return;
  }
  print(`Sent ${result.sent}, received ${result.received}.`);
  for (const { thread, branch } of result.branched)
    print(`Thread ${thread} has another version, which is now ${branch}.`);
  for (const { name, copy } of result.keptTwice)
    print(`Both sides changed "${name}". One version is now "${copy}".`);
  for (const name of result.waiting) print(`${name} is in use, and waits for a later sync.`);
  for (const thread of result.withheld)
    print(`Thread ${thread} is local-only, and was not sent. It goes only to an encrypted hub.`);
}

export const listDevices: Command = {
  summary: "List the devices that the project's database syncs with",
  operands: [],
  flags: ["db", "json"],
  run: (_, flags) =>
    withThreads(flags, "existing", async (store) => {
      const all = await (await library()).devices(store);
      if (flags.json) all.forEach(printJson);
      else if (!all.length) note("This database has not synced yet.");
      else
        printTable([
          ["ID", "NAME"],
          ...all.map(({ id, name, isThis }) => [id, isThis ? `${name} (this one)` : name]),
        ]);
    }),
};

export const handOverThread: Command = {
  summary: "Let another device go on with a paused thread",
  operands: ["<thread>", "<device>"],
  flags: ["db"],
  run: ([thread = "", device = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      await (await library()).handOver(store, thread, device);
      note(`${device} can go on with ${thread} once you have synced here, and then there.`);
    }),
};

export const passphrase: Command = {
  summary: "Change the database's passphrase from VICTOR_PASSPHRASE to VICTOR_NEW_PASSPHRASE",
  operands: [],
  flags: ["db"],
  run: (_, flags) =>
    withThreads(flags, "existing", async (store) => {
      const [{ changePassphrase, isEncrypted }, next] = [await library(), variable("VICTOR_NEW_PASSPHRASE")];
      if (!(await isEncrypted(store)))
        throw usageError("There is no encrypted database here, so there is no passphrase to change.");
      if (!next) throw usageError("Set VICTOR_NEW_PASSPHRASE to the new passphrase.");
      await changePassphrase(store, { passphrase: next });
      note("The passphrase is changed. A hub gets it at the next sync.");
    }),
};
