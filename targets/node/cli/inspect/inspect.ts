import { existsSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import type { Hono } from "hono";
import type { Offer } from "../../../../src/adapters/catalog.js";
import { guardedApp } from "../../../../src/adapters/http/app.js";
import { LEASE_MS } from "../../../../src/adapters/http/background.js";
import { type Host, hostOf } from "../../../../src/adapters/http/host.js";
import { LiveRuns } from "../../../../src/adapters/http/live-runs.js";
import type { ServerEnv } from "../../../../src/adapters/http/options.js";
import { GUARDED_PATHS, mountInspector, PAGE_PATH } from "../../../../src/adapters/inspector/mount.js";
import { isPostgres } from "../../../../src/adapters/postgres/address.js";
import { onAbort, sleep } from "../../../../src/core/async.js";
import { messageOf } from "../../../../src/core/errors.js";
import { USUAL_INSPECTOR } from "../../../../src/core/evaluation/report.js";
import type { Indexer } from "../../../../src/core/inspect/index/catch-up.js";
import { memoryStore } from "../../../../src/core/journal/memory-store.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { importThread } from "../../../../src/core/transfer/transfer.js";
import { connectLibsql } from "../../sqlite/libsql.js";
import { variable } from "../../variables.js";
import { Agents } from "../agents.js";
import { chooseModel } from "../choose-model.js";
import { projectDatabase, rememberedModel, shownDatabase, withThreads } from "../data.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { Listener } from "../listen.js";
import { loadServed, offerOf } from "../offer.js";
import { openChoice } from "../open-choice.js";
import { BUILT_IN, loadOwnAgent, type OwnAgent } from "../own-agent.js";
import { headersIn } from "../pairs.js";
import { stopSignal } from "../signals.js";
import { note, print } from "../terminal.js";
import { readText } from "../text-file.js";
import { addCaseRoutes } from "./cases.js";
import { onStore } from "./on-store.js";
import { passOn } from "./running-app.js";

const ADVICE = "Start victor inspect with --agent MODULE, or with the file of the workflow or team.";
const isServedFile = (operand: string) => /\.(?:ya?ml|json)$/i.test(operand);

/** It is no server: it wakes no thread and recovers no run. */
export async function runInspector(operands: string[], given: Flags): Promise<void> {
  const sources = operands.filter((operand) => !isServedFile(operand));
  if (given.db && !(sources.length && given.db === variable("VICTOR_DB"))) sources.push(given.db);
  if (sources.length > 1)
    throw usageError(
      `Name one database, export or app, and not ${sources.map(shownDatabase).join(" and ")}.`,
    );
  const [files, flags] = [operands.filter(isServedFile), { ...given, db: sources[0] }];
  const token = flags.token ?? variable("VICTOR_TOKEN");
  const isApp = /^https?:\/\//i.test(flags.db ?? "");
  // The token that is given with an app is the app's.
  const listener = new Listener(flags, Number(new URL(USUAL_INSPECTOR).port), isApp ? undefined : token);
  const app = guardedApp(listener.access, false, GUARDED_PATHS);
  app.get("/", (c) => c.redirect(PAGE_PATH));
  addCaseRoutes(app, flags.cases ?? "cases.jsonl");

  const signal = stopSignal();
  const serve = (what: string) =>
    listener.serve(app, signal, (address) => {
      note(`Inspecting ${what}. Ctrl-C stops it.`, "dim");
      print(address + PAGE_PATH + (token && !isApp ? "" : `#token=${listener.access.token}`));
    });
  if (isApp) {
    if (files.length || flags.agent)
      throw usageError("A running app has its own agents and workflows. Leave them out.");
    return serve(await passOn(app, flags.db as string, token, headersIn(flags)));
  }
  if (flags.header) throw usageError("--header is for a running app, whose address begins with https://.");
  const own = flags.agent && flags.agent !== BUILT_IN ? await loadOwnAgent(flags.agent) : undefined;
  if (own && files.length && !own.agent)
    throw usageError(`For ${files[0]}, ${flags.agent} must export an \`agent\`.`);
  await withSource(flags, own, (store, name) =>
    inspectStore(app, store, { flags, files, own, signal }, () => serve(name)),
  );
}

async function withSource(
  flags: Flags,
  own: OwnAgent | undefined,
  work: (store: Store, name: string) => Promise<void>,
) {
  const first = own && (own.agent ?? Object.values({ ...own.agents, ...own.workflows, ...own.teams })[0]);
  const itsStore = flags.db ? undefined : (own?.store ?? first?.store);
  if (itsStore && (await itsStore.list({ limit: 1 })).length)
    return work(itsStore, `the store of ${flags.agent}`);
  const path = projectDatabase(flags);
  if (isPostgres(path)) return withThreads(flags, "existing", (store) => work(store, shownDatabase(path)));
  if (!existsSync(path) || !statSync(path).isFile())
    throw usageError(
      flags.db
        ? `There is no file "${path}". Name a database, an export, or the address of a running app.`
        : "This folder has no threads yet. To inspect those of your own program, name its database: victor inspect --db FILE.",
    );
  if ((await kindOf(path)) === "database")
    return withThreads(flags, "existing", (store) => work(store, path));
  const store = memoryStore();
  await importThread(store, readText(path));
  await work(
    store,
    `the export ${path}, which stays as it is. Marks and forks last until the inspector stops`,
  );
}

/** Opening a store makes its tables, which must not happen to a file of another program. */
async function kindOf(path: string): Promise<"database" | "export"> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(200)).finally(() => file.close());
  if (`${buffer}`.replaceAll("\0", "").includes("victor-edge/thread")) return "export";
  if (`${buffer}`.startsWith("SQLite format 3")) {
    const connection = await connectLibsql(resolve(path));
    try {
      if (connection.prepare("SELECT 1 FROM sqlite_master WHERE name = 'victor_threads'")([]).length)
        return "database";
    } finally {
      connection.close();
    }
  }
  throw usageError(`"${path}" is neither a database of threads nor an export from victor sessions export.`);
}

interface Given {
  flags: Flags;
  files: string[];
  own: OwnAgent | undefined;
  signal: AbortSignal;
}

async function inspectStore(
  app: Hono<ServerEnv>,
  store: Store,
  { flags, files, own, signal }: Given,
  serve: () => Promise<void>,
) {
  const served = loadServed("inspect", files);
  const live = new LiveRuns({ onStart: () => ({ leaseMs: LEASE_MS }) });
  if (store.channel) live.joinPeers(store.channel);
  onAbort(signal, () => void live.abortAll());
  let agents: Agents | undefined;

  async function openHost(): Promise<Host> {
    const remembered = own ? undefined : await rememberedModel(flags, "");
    agents = own ? undefined : await Agents.open(store, flags, remembered);
    const offer: Offer = own ? onStore(own, store) : { agent: await agents?.agentFor() };
    const { workflows, teams } = offer.agent
      ? await offerOf(offer.agent as never, served, flags)
      : ({} as Offer);
    const all = {
      ...offer,
      store,
      workflows: { ...offer.workflows, ...workflows },
      teams: { ...offer.teams, ...teams },
    };
    return hostOf({ ...all, settings: agents, context: () => own?.context }, live);
  }
  let opening: Promise<Host> | undefined;
  const acting = () => {
    opening ??= openHost().catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  };
  // The project's own threads are those of `victor run`, whose model is opened only once something is to run.
  const isNamed = !!flags.agent || files.length > 0;
  const reading = isNamed ? await acting() : hostOf({ store }, live);
  const models = [
    ...(own?.models ?? []),
    ...(own && flags.model ? [(await openChoice(await chooseModel(flags))).model] : []),
  ];
  const indexer = mountInspector(app, reading, {
    advice: ADVICE,
    models,
    acting: isNamed || flags.model || flags.profile || !flags.db ? acting : undefined,
  });
  const indexing = buildIndex(indexer, signal);
  await serve();
  await Promise.all([indexing, agents?.close()]);
}

/** The first look at a large store takes a while, and need not wait for a page to ask. */
async function buildIndex(indexer: Indexer, signal: AbortSignal): Promise<void> {
  try {
    for (let told = 0; !signal.aborted; await sleep(10)) {
      const { isBehind, threadsRead = 0 } = await indexer.catchUp(250);
      if (!isBehind) return told ? note("All threads are read.", "dim") : undefined;
      if (threadsRead < told + 10_000) continue;
      told = threadsRead;
      note(`Read ${threadsRead} threads so far. This is done once.`, "dim");
    }
  } catch (error) {
    note(`The threads could not be read. ${messageOf(error)}`, "yellow");
  }
}
