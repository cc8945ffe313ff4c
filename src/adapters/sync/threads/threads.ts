// Which entries of a thread travel, and how they are put together again.
import * as v from "valibot";
import { checkThreadId } from "../../../core/journal/lease.js";
import type { Json, JsonObject } from "../../../core/json.js";
import type { Entry } from "../../../core/ports/store.js";
import { partsOf } from "../catalog.js";
import { isSame } from "../hash.js";
import type { Kind, Local, Merged, Offer } from "../kind.js";
import {
  FAMILY,
  type Family,
  headOf,
  isDeleted,
  type Line,
  mergeFamily,
  partingOf,
  type Traced,
} from "./family.js";
import { scanThreads } from "./scan.js";
import { type Incoming, settle } from "./settle.js";
import { detailsOf, entriesOf, familyIn, heldBy, type StoredLine } from "./stored-family.js";
import { commonLength, extended, hashAt, nextHash, trailOf } from "./trail.js";

/** Runs of entries, each with the hash of all before it, and the values that those entries hold. */
interface Body {
  runs: { before: string; entries: Entry[] }[];
  held?: JsonObject;
}

export class Threads implements Kind {
  constructor(private readonly local: Local) {}

  scan(): Promise<void> {
    return scanThreads(this.local);
  }

  check(key: string, head: unknown): void {
    checkThreadId(partsOf(key)[1]);
    v.assert(FAMILY, head);
  }

  async extrasOf(key: string): Promise<Json | undefined> {
    const { lines } = familyIn(this.local.catalog, key);
    return detailsOf(this.local.store, lines);
  }

  wants(key: string, head: Family): number | undefined {
    const { lines } = familyIn(this.local.catalog, key);
    const guesses = this.#living(key, head)
      .filter((line) => !trailOf(line, lines))
      .map(({ branch, length }) => {
        const namesake = lines.find((own) => own.branch === branch);
        return Math.min(length - 1, namesake?.length ?? (lines.length ? Math.max(partingOf(branch), 0) : 0));
      });
    return guesses.length ? Math.min(...guesses) : undefined;
  }

  bodyOf(key: string, from: number): Promise<Json | undefined> {
    const { lines } = familyIn(this.local.catalog, key);
    return this.#bodyOf(lines, lines, () => from);
  }

  async merge(key: string, head: Family, extras: Json | undefined, given: readonly Json[]): Promise<Merged> {
    const [{ lines: stored }, bodies] = [familyIn(this.local.catalog, key), given as unknown as Body[]];
    const byHash = new Map<string, { entry: Entry; before: string }>();
    for (let { before, entries } of bodies.flatMap(({ runs }) => runs))
      for (const entry of entries) {
        const link = { entry, before };
        before = nextHash(before, entry);
        byHash.set(before, link);
      }

    const lines: Incoming["lines"] = [];
    for (const line of this.#living(key, head)) {
      // From its end back to an entry that is here already.
      const tail: Entry[] = [];
      const at = { length: line.length, hash: line.hash };
      for (; at.length && !trailOf(at, stored); at.length--) {
        const link = byHash.get(at.hash);
        if (!link) return "incomplete";
        tail.push(link.entry);
        at.hash = link.before;
      }
      lines.push({ ...line, tail: tail.reverse(), trail: extended(trailOf(at, stored) ?? "", tail) });
    }
    const held = Object.assign({}, ...bodies.map((body) => body.held));
    const incoming = {
      lines,
      deleted: head.deleted ?? [],
      details: (extras ?? {}) as Incoming["details"],
      held,
    };
    return (await settle(this.local, key, incoming)) ? "done" : "later";
  }

  async offer(
    key: string,
    head: Family | undefined,
    isSealed: boolean,
  ): Promise<Offer | "later" | undefined> {
    const { lines: stored, deleted } = familyIn(this.local.catalog, key);
    const maySend = ({ isLocalOnly }: { isLocalOnly?: true }) => isSealed || !isLocalOnly;
    for (const line of stored) if (!maySend(line)) this.local.result.withheld.push(line.thread);

    const theirs = (head?.lines ?? []).flatMap((line) => {
      const trail = trailOf(line, [...stored, ...deleted]);
      return trail ? { ...line, trail } : [];
    });
    if (theirs.length < (head?.lines.length ?? 0)) return "later";
    // A hub that has the start of a local-only thread must hear of its deletion.
    const view = mergeFamily(
      [...stored.filter(maySend), ...theirs],
      head ? deleted : deleted.filter(maySend),
    );
    const next = headOf(view);
    if (isSame(next, head ?? { lines: [] })) return undefined;

    const stillHeld = view.lines.flatMap(({ held = [] }) => held);
    const replaces =
      !isSame(next.deleted, head?.deleted) ||
      theirs.some(({ held = [] }) => held.some((own) => !stillHeld.includes(own)));
    const known = replaces ? [] : [...theirs];
    const body = await this.#bodyOf(stored, view.lines, (line) => {
      const from = Math.max(0, ...known.map(({ trail }) => commonLength(trail, line.trail)));
      known.push(line);
      return from;
    });
    if (!body) return "later";
    const shown = ({ lines = [] }: Partial<Family> = {}) =>
      lines.map((own) => [own.hash, own.branch, own.details?.[1]]);
    const details = await detailsOf(this.local.store, stored.filter(maySend));
    return {
      head: next,
      extras: Object.keys(details).length ? details : undefined,
      body: (body as unknown as Body).runs.length ? body : undefined,
      to: Math.max(0, ...view.lines.map(({ length }) => length)),
      replaces,
      counts: !isSame(shown(next), shown(head)),
    };
  }

  /** The other side's lines that neither side has deleted. */
  #living(key: string, { lines, deleted = [] }: Family): Line[] {
    const all = [...familyIn(this.local.catalog, key).deleted, ...deleted];
    return lines.filter((line) => !isDeleted(line, all));
  }

  /** Nothing if one of the threads has changed since the scan. */
  async #bodyOf(stored: StoredLine[], lines: readonly Traced[], startOf: (line: Traced) => number) {
    const { store } = this.local;
    const runs: Body["runs"] = [];
    for (const line of lines) {
      const from = startOf(line);
      const entries = await entriesOf(store, stored, line.trail, from);
      this.local.needsScan ||= !entries;
      if (!entries) return undefined;
      if (entries.length) runs.push({ before: hashAt(line.trail, from), entries });
    }
    const keys = new Set(lines.flatMap(({ held = [] }) => held));
    const held = Object.entries(await heldBy(store, stored)).filter(([key]) => keys.has(key));
    return { runs, held: held.length ? Object.fromEntries(held) : undefined } as unknown as Json;
  }
}
