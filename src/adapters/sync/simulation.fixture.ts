// Three devices and a hub do things at random, through a network that loses and repeats requests, and in processes
// that die at any call of their store.
import { renameThread, titleOf } from "../../core/agent/stored/details.js";
import { seeded } from "../../core/random.fixture.js";
import { memoryStore, storeFiles, VictorError } from "../../index.js";
import { devices, encrypted, handOver, isHeldElsewhere, sync } from "./index.js";
import { agentOn, approve, HUB, KEY, newHub, threadsIn } from "./sync.fixture.js";

const STEPS = 45;
const EXPECTED = ["crashed", "held_elsewhere", "thread_paused", "sync_failed", "busy"];
const PATHS = ["a.md", "b.md", "folder/c.md"];

const linesOf = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

/** `store` as a process sees it that dies at its call number `at`, before or after that call has taken effect. */
export function mortal(store, at, isAfter) {
  const life = { calls: 0, leases: [], isDead: false };
  const die = () => {
    life.isDead = true;
    throw new VictorError("crashed", "The process died.");
  };
  const wrap = (port) => {
    const methods = Object.entries(port).filter(([, member]) => typeof member === "function");
    const mortals = methods.map(([name]) => [
      name,
      async (...args) => {
        const isLast = ++life.calls === at;
        if (life.isDead || (isLast && !isAfter)) die();
        if (name === "lease") life.leases.push([args[0], args[1].epoch]);
        const result = await port[name](...args);
        return isLast ? die() : result;
      },
    ]);
    return { ...port, ...Object.fromEntries(mortals) };
  };
  return {
    store: { ...wrap(store), records: wrap(store.records) },
    life,
    /** Time passes, and the leases that it left behind end. */
    end: () => Promise.all(life.leases.map(([name, epoch]) => store.renew(name, epoch, 0))),
  };
}

/** Returns what went wrong, and how often the rarer things happened. */
export async function simulate(seed) {
  // Ids and times decide which version of a thread keeps its name, so they follow from the seed too.
  const [{ below }, { now }] = [seeded(-seed), Date];
  let time = 1_800_000_000_000;
  Date.now = () => (time += Number(!below(8)));
  crypto.getRandomValues = (bytes) => {
    for (let index = 0; index < bytes.length; index++) bytes[index] = below(256);
    return bytes;
  };
  try {
    return await play(seed);
  } finally {
    Date.now = now;
    delete crypto.getRandomValues;
  }
}

async function play(seed) {
  const { below, pick } = seeded(seed);
  const [isSealed, crashes] = [seed % 2 === 0, seed % 5 !== 0];
  const open = () => (isSealed ? encrypted(memoryStore(), { key: KEY }) : memoryStore());
  const stores = [await open(), await open(), await open()];
  const hubStore = memoryStore();
  const [paid, stored, deleted, written, replaced, late] = [[], new Set(), [], [], new Set(), []];
  const counts = { crashes: 0, branches: 0, handOvers: 0, payments: 0, deletions: 0 };

  async function asProcess(store, calls, work) {
    const process = mortal(store, crashes && !below(4) ? 1 + below(calls) : 0, !below(2));
    try {
      return await work(process.store);
    } catch (error) {
      if (!process.life.isDead && !EXPECTED.includes(error.code)) throw error;
    } finally {
      counts.crashes += Number(process.life.isDead);
      await process.end();
    }
  }

  // One app stands for all the hub's processes, since making it takes longer than a request.
  const served = { ...hubStore };
  const hub = newHub({ store: served });
  const deliver = (url, init) =>
    asProcess(hubStore, 25, (store) => Object.assign(served, store) && hub.fetch(url, init));
  async function unreliable(url, { signal: _, ...init }) {
    const fate = below(12);
    if (late.length && !below(3)) await deliver(...late.shift());
    if (fate === 0) late.push([url, init]);
    const response = fate < 2 ? undefined : await deliver(url, init);
    if (fate === 2) return (await deliver(url, init)) ?? Response.error();
    if (!response || fate === 3) throw new TypeError("fetch failed");
    return response;
  }

  const anyThread = async (store, status) =>
    pick((await store.list({ status })).map(({ thread }) => thread).sort());
  const textAt = (store, path) =>
    storeFiles(store)
      .read(path)
      .then(
        (bytes) => new TextDecoder().decode(bytes),
        () => {},
      );
  const acts = {
    async say(store, step) {
      const thread = below(3) ? pick(["t1", "t2"]) : ((await anyThread(store)) ?? "t1");
      const text = `${below(3) ? "say" : "pay"} ${step}`;
      await asProcess(store, 12, (own) =>
        agentOn(own, paid).run(text, { thread, ifPaused: pick(["throw", "decline"]) }),
      );
    },
    async approve(store) {
      const thread = await anyThread(store, "paused");
      if (thread) await asProcess(store, 14, (own) => approve(own, thread, paid));
    },
    async recover(store) {
      const thread = await anyThread(store, "running");
      if (thread) await asProcess(store, 14, (own) => agentOn(own, paid).resume(thread));
    },
    async handOver(store) {
      const thread = (await anyThread(store, "paused")) ?? (await anyThread(store, "running"));
      const to = pick((await devices(store)).filter(({ isThis }) => !isThis));
      if (!thread || !to) return;
      await asProcess(store, 50, (own) => handOver(own, thread, to.id).then(() => counts.handOvers++)).catch(
        async (error) => {
          // It first ends a move that a crash had cut short, after which the thread has its branch's id.
          const hasMoved =
            !(await store.read(thread)).length &&
            (await store.list({ prefix: `${thread.split("~")[0]}~` })).length;
          if (error.code !== "thread_not_found" || !hasMoved) throw error;
        },
      );
    },
    async rename(store, step) {
      const thread = await anyThread(store);
      if (thread) await renameThread(store, thread, `Title ${step}`);
    },
    async delete(store) {
      const thread = await anyThread(store);
      if (!thread) return;
      deleted.push(linesOf(await store.read(thread)));
      await store.delete(thread);
    },
    async write(store, step) {
      const path = pick(PATHS);
      const old = await textAt(store, path);
      replaced.add(old);
      if (old && !below(3)) return storeFiles(store).remove(path);
      written.push(`text ${step}`);
      await storeFiles(store).write(path, `text ${step}`);
    },
    hub: (store) =>
      asProcess(store, 110, (own) =>
        sync(own, HUB, { fetch: unreliable, headers: { authorization: "ana" } }),
      ),
    direct(store) {
      const other = pick(stores.filter((own) => own !== store));
      return asProcess(store, 110, (own) => asProcess(other, 110, (theirs) => sync(own, theirs)));
    },
  };
  const weighted =
    "say say say say approve approve recover handOver rename delete write write hub hub hub hub direct direct";
  for (let step = 0; step < STEPS; step++) {
    const store = pick(stores);
    await acts[pick(weighted.split(" "))](store, step);
    for (const [, entries] of Object.values(await threadsIn(store))) stored.add(linesOf(entries));
  }

  Object.assign(served, hubStore);
  const faults = [];
  for (let [rounds, moved] = [0, 1]; moved; rounds++) {
    if (rounds === 6) return { faults: ["It does not come to rest."], counts };
    moved = 0;
    for (const store of stores) {
      const { sent, received, waiting } = await hub.sync(store);
      moved += sent + received + waiting.length + Number(rounds < 1);
    }
  }

  const views = await Promise.all(stores.map(viewOf));
  if (new Set(views.map((view) => JSON.stringify(view))).size > 1) faults.push("The devices differ.");
  const { sent, received } = await sync(stores[0], stores[1]);
  if (sent || received) faults.push("A direct sync finds more than the hub did.");
  const [{ threads, files }] = views;
  const kept = threads.map(({ lines }) => lines);
  for (const lines of stored)
    if (![...kept, ...deleted].some((own) => own.startsWith(lines)))
      faults.push(`Entries were lost: ${lines.slice(-200)}`);
  // A crash may come between a thread's arrival and the note of it. Its deletion then reaches no further.
  if (!crashes && kept.some((own) => deleted.some((lines) => lines.startsWith(own))))
    faults.push("A deleted thread is back.");
  if (kept.some((own, at) => kept.some((other, index) => index !== at && other.startsWith(own))))
    faults.push("A thread is there twice.");
  for (const text of written)
    if (!replaced.has(text) && !files.some(([, own]) => own === text))
      faults.push(`The file with "${text}" was lost.`);

  for (const { thread, status } of threads.filter(({ status }) => ["paused", "running"].includes(status))) {
    const elsewhere = await Promise.all(stores.map((store) => isHeldElsewhere(store, thread)));
    if (elsewhere.filter((own) => !own).length !== 1) faults.push(`${thread} has not exactly one holder.`);
    for (const store of stores)
      await (status === "paused" ? approve(store, thread, paid) : agentOn(store, paid).resume(thread)).catch(
        ({ code }) => {
          if (code !== "held_elsewhere") faults.push(`${thread} cannot go on: ${code}`);
        },
      );
  }
  if (new Set(paid).size < paid.length) faults.push(`An approved call ran twice: ${paid}`);
  Object.assign(counts, {
    payments: paid.length,
    deletions: deleted.length,
    branches: threads.filter(({ thread }) => thread.includes("~")).length,
  });
  return { faults, counts };
}

export async function viewOf(store) {
  const threads = [];
  for (const [thread, [status, entries]] of Object.entries(await threadsIn(store)).sort())
    threads.push({ thread, status, lines: linesOf(entries), title: await titleOf(store, thread) });
  const [files, workspace] = [[], storeFiles(store)];
  for (const folder of [".", "folder"])
    for (const { name, kind } of (await workspace.stat(folder)) ? await workspace.list(folder) : [])
      if (kind === "file")
        files.push([
          `${folder}/${name}`,
          new TextDecoder().decode(await workspace.read(`${folder}/${name}`)),
        ]);
  return { threads, files };
}
