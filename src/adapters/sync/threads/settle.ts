// Makes a store's threads what a merge says that they should be. A crash at any point loses no entry: a thread is
// removed only once its entries stand under another name, and no two copies of it can both be continued.
import type { JsonObject } from "../../../core/json.js";
import type { Entry } from "../../../core/ports/store.js";
import { threadNamespace, VERSIONS } from "../../../core/records/copies.js";
import { partsOf } from "../catalog.js";
import { isSame } from "../hash.js";
import type { Local } from "../kind.js";
import { tryLease } from "../leases.js";
import { type Deletion, mergeFamily, partingOf, type Traced, threadOf } from "./family.js";
import {
  detailsOf,
  entriesOf,
  familyIn,
  heldBy,
  type StoredLine,
  setFamily,
  stampOf,
  tailOf,
  turnAfter,
} from "./stored-family.js";
import { cutTo } from "./trail.js";
import { listingOf, mark, remove, type Step, write } from "./write.js";

/** The other side's version of a family. Each line has the entries at its end that no line here has. */
export interface Incoming {
  lines: (Traced & { tail: readonly Entry[] })[];
  deleted: readonly Deletion[];
  details: Readonly<Record<string, JsonObject>>;
  held: JsonObject;
}

const NOTHING: Incoming = { lines: [], deleted: [], details: {}, held: {} };

/** Returns false if a thread is in use or has just changed. The family is then left for later. */
export async function settle(local: Local, key: string, incoming = NOTHING): Promise<boolean> {
  const { store, catalog, device } = local;
  const [[, root], family] = [partsOf(key), familyIn(catalog, key)];
  const merged = mergeFamily([...family.lines, ...incoming.lines], [...family.deleted, ...incoming.deleted]);
  const isMine = ({ holder }: Traced) => holder[1] === device;
  const all = stepsOf(root, family.lines, merged.lines);
  const steps = all.filter(({ old, line, isKept }) => {
    const looks = (own: Traced) => [own.length, own.holder, own.details?.[1], own.held];
    return !(isKept && old && line && isSame(looks(old), looks(line)) && !old.isMarked === isMine(line));
  });
  const heirOf = ({ old }: Step) => old && all.find(({ line }) => line?.trail.startsWith(old.trail))?.thread;
  const moving = steps.filter((step) => !step.isKept && heirOf(step));
  const save = (isMarked: (line: Traced, step: Step) => boolean, isUnsettled?: true) => {
    const lines = merged.lines.map((line) => {
      const step = all.find((own) => own.line === line) as Step;
      const stamp = step.entries.length ? stampOf(listingOf(step.entries)) : step.old?.stamp;
      const turn = turnAfter((step.isKept && step.old) || {}, step.entries);
      return { ...line, thread: step.thread, turn, stamp, isMarked: isMarked(line, step) || undefined };
    });
    return setFamily(catalog, key, { lines, deleted: merged.deleted, isUnsettled });
  };

  try {
    for (const step of steps) if (!(await prepare(local, step, family.lines, incoming))) return false;
    const details = steps.length ? { ...(await detailsOf(store, family.lines)), ...incoming.details } : {};
    const held = steps.length ? { ...incoming.held, ...(await heldBy(store, family.lines)) } : {};
    // A change that adds no entry leaves the thread's time as it is, so after a crash a scan would pass it over.
    if (moving.length || steps.some(({ isKept, entries }) => isKept && !entries.length)) {
      await setFamily(catalog, key, {
        ...family,
        moving: moving.map(({ thread }) => thread),
        isUnsettled: true,
      });
      await catalog.save();
      for (const step of moving) await mark(store, step, step.old?.holder);
    }
    const versions = all.flatMap(({ thread, line }) => (line ? thread : []));
    const listVersions = (thread: string) =>
      store.records.write(threadNamespace(thread), [[VERSIONS, versions]]);
    const isSplit = versions.length > 1 && steps.some(({ isKept }) => !isKept);
    for (const step of steps) {
      if (step.old && !step.isKept && !(await remove(local, step, heirOf(step)))) return false;
      const { thread, old, line, isKept } = step;
      if (!line) continue;
      const forebear = isKept ? old : moving.find((own) => heirOf(own) === thread)?.old;
      await local.sources.noteThread(root, thread, line.trail, (isKept && old?.length) || 0);
      if ((await write(store, step, line, { details, held, forebear })).hasOwnDetails) local.needsScan = true;
    }
    for (const thread of isSplit ? versions : []) await listVersions(thread);

    // Runs here may go on with a thread only once the catalog has it, or a deletion could be missed.
    const mine = steps.filter(({ line }) => line && isMine(line));
    if (mine.length) {
      await save((line, step) => steps.includes(step) || !isMine(line), true);
      await catalog.save();
      for (const step of mine) await mark(store, step);
    }
    await save((line) => !isMine(line));
  } finally {
    for (const { lease } of steps) await lease?.release();
  }

  for (const { thread, old, line, isKept, entries } of steps) {
    if (!isKept || entries.length || old?.details?.[1] !== line?.details?.[1]) local.count();
    const isKnown = local.result.branched.some(({ branch }) => branch === thread);
    const isNew = !isKept && !incoming.lines.some(({ branch }) => branch === line?.branch);
    const hasMoved = moving.some((step) => heirOf(step) === thread);
    if (line?.branch && (isNew || hasMoved) && !isKnown)
      local.result.branched.push({ thread: root, branch: thread });
  }
  return true;
}

/** A line only ever moves to a later parting, so in this order each is written before its old place is cleared. */
function stepsOf(root: string, before: readonly StoredLine[], after: readonly Traced[]): Step[] {
  const branches = [...new Set([...before, ...after].map(({ branch }) => branch))];
  return branches
    .sort((a, b) => partingOf(b) - partingOf(a))
    .map((branch) => {
      const [old, line] = [
        before.find((own) => own.branch === branch),
        after.find((own) => own.branch === branch),
      ];
      const isKept = !!old && !!line?.trail.startsWith(old.trail);
      return { thread: old?.thread ?? threadOf(root, branch), old, line, isKept, entries: [] };
    });
}

/** Takes the thread's lease, makes sure that it is as the catalog says, and reads all that it will get. */
async function prepare(local: Local, step: Step, stored: readonly StoredLine[], incoming: Incoming) {
  const { store } = local;
  const { thread, old, line, isKept } = step;
  step.lease = await tryLease(store, thread);
  if (!step.lease) return false;
  const found = (await (old ? tailOf(store, old) : store.read(thread, { to: 1 }))) ?? [];
  step.last = found[0];
  let entries: Entry[] | undefined = [];
  if (line) {
    const tail = incoming.lines.find(({ trail }) => trail === line.trail)?.tail ?? [];
    const start = await entriesOf(
      store,
      stored,
      cutTo(line.trail, line.length - tail.length),
      (isKept && old?.length) || 0,
    );
    entries = start && [...start, ...tail];
  }
  const isCurrent = !!entries && found.length === Number(!!old);
  step.entries = entries ?? [];
  local.needsScan ||= !isCurrent;
  return isCurrent;
}
