// Finds the threads that were begun, continued, renamed or deleted here since the last sync.
import { endOf, marksOf } from "../../../core/journal/elsewhere.js";
import { heldKeyOf } from "../../../core/journal/held.js";
import { pick } from "../../../core/options.js";
import type { Entry, ThreadInfo } from "../../../core/ports/store.js";
import { threadNamespace } from "../../../core/records/copies.js";
import { DEVICE, TOUCHED } from "../../../core/records/touched.js";
import { keyOf, partsOf } from "../catalog.js";
import { isSame } from "../hash.js";
import type { Local } from "../kind.js";
import { type Line, later, lifeAfter, placeOf } from "./family.js";
import { settle } from "./settle.js";
import {
  familyIn,
  readDetails,
  type StoredLine,
  setFamily,
  stampOf,
  THREAD,
  tailOf,
  turnAfter,
} from "./stored-family.js";
import { extended, hashAt, lengthOf } from "./trail.js";

/** It reads only the threads whose times have changed, from where it stopped. */
export async function scanThreads(local: Local): Promise<void> {
  const { store, catalog } = local;
  const [startedAt, lastStart] = [Date.now(), Number(catalog.hints.scannedAt ?? 0)];
  const touched = new Map(await store.records.list(DEVICE, { prefix: TOUCHED }));
  const listed = new Map((await store.list()).map((info) => [info.thread, info]));
  // A running thread grows, and another may have changed within the millisecond in which it was last seen.
  const isStill = ({ thread, stamp }: StoredLine, info = listed.get(thread)) =>
    !!info &&
    stampOf(info) === stamp &&
    info.status !== "running" &&
    info.updatedAt < lastStart &&
    !touched.has(TOUCHED + thread);

  const [unknown, seen] = [new Set(listed.keys()), new Set<string>()];
  const look = async (thread: string, key?: string) => {
    await local.pause();
    const found = await lookAt(local, thread, key, listed.get(thread));
    if (!found) return;
    seen.add(found);
    const line = familyIn(catalog, found).lines.find((own) => own.thread === thread);
    if (line) await local.sources.learnFrom(partsOf(found)[1], line);
  };
  for (const { key } of catalog.ofKind(THREAD)) {
    const { lines, isUnsettled } = familyIn(catalog, key);
    if (isUnsettled) seen.add(key);
    for (const line of lines) {
      unknown.delete(line.thread);
      if (isUnsettled || local.isInherited || !isStill(line)) await look(line.thread, key);
    }
  }
  for (const thread of unknown) await look(thread);
  for (const key of seen) if (familyIn(catalog, key).isUnsettled) await settle(local, key);

  catalog.hints.scannedAt = startedAt;
  await catalog.save();
  for (const [key, mark] of touched)
    await store.records.update(DEVICE, key, (current) => (current === mark ? undefined : current));
}

/** Notes in the catalog what a thread now holds, and returns the key of its family. */
async function lookAt(local: Local, thread: string, known: string | undefined, info: ThreadInfo | undefined) {
  const { store, catalog } = local;
  if (known) {
    const family = familyIn(catalog, known);
    const line = family.lines.find((own) => own.thread === thread) as StoredLine;
    const [last, ...added] = (await tailOf(store, line)) ?? [];
    if (last) {
      // A thread whose move was cut short may have lost its records already.
      const records = family.moving?.includes(thread) && !added.length && pick(line, ["details", "held"]);
      const now = { ...(await grown(local, line, added, last)), ...records, stamp: stampOf(info) };
      const lines = family.lines.map((own) => (own === line ? now : own));
      const isUnsettled =
        family.isUnsettled || local.isInherited || !isSame({ ...line, stamp: now.stamp }, now);
      await setFamily(catalog, known, { ...family, lines, isUnsettled: isUnsettled || undefined });
      return known;
    }
    const { trail, branch, life, isLocalOnly } = line;
    const isDeleted = !local.isInherited && !family.moving?.includes(thread);
    const deleted = isDeleted ? [...family.deleted, { trail, branch, life, isLocalOnly }] : family.deleted;
    const lines = family.lines.filter((own) => own !== line);
    await setFamily(catalog, known, { ...family, lines, deleted, isUnsettled: true });
  }

  const entries = await store.read(thread);
  if (!entries.length) return known;
  const line = await grown(local, { thread, trail: "" }, entries);
  const { root, branch } = placeOf(thread, line.trail);
  const key = keyOf(THREAD, root);
  const family = familyIn(catalog, key);
  const life = lifeAfter(family.deleted, line.trail, branch);
  const lines = [...family.lines, { ...line, branch, life, stamp: stampOf(info) }];
  await setFamily(catalog, key, { ...family, lines, isUnsettled: true });
  return key;
}

/** A line with the entries that were added to it, and with its records as they are now. */
async function grown(
  { store, device }: Local,
  line: Partial<StoredLine> & Pick<StoredLine, "thread" | "trail">,
  added: readonly Entry[],
  last?: Entry,
): Promise<StoredLine> {
  const trail = extended(line.trail, added);
  const [{ thread }, length] = [line, lengthOf(trail)];
  // A sync that was cut short may have added them, and then it has left its mark.
  const marked = (await marksOf(store, thread))[endOf(length, added.at(-1) ?? last)] as
    | Line["holder"]
    | undefined;
  const holder = (added.length ? marked : later(line.holder, marked)) ?? [0, device];

  const [[edits = 0, before = ""] = [], [hash]] = [line.details, await readDetails(store, thread)];
  // The held results of `team` and `global` state belong to other threads too, as in an export.
  const keys = [
    ...(line.held ?? []),
    ...added.flatMap((entry) => (entry.type !== "state" && heldKeyOf(entry)) || []),
  ];
  const held: string[] = [];
  for (const key of keys)
    if ((await store.records.get(threadNamespace(thread), key)) !== undefined) held.push(key);
  return {
    ...line,
    trail,
    turn: turnAfter(line, added),
    length,
    hash: hashAt(trail, length),
    holder,
    isMarked: !!marked || undefined,
    isLocalOnly: line.isLocalOnly || added.some(({ type }) => type === "local_only") || undefined,
    details: hash === before ? line.details : [edits + 1, hash],
    held: held.length ? held : undefined,
  };
}
