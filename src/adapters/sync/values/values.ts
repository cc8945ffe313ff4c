// The sync of what is replaced whole: a file, an entry of an index, a value of shared state.
import * as v from "valibot";
import { getOrCreate } from "../../../core/get-or-create.js";
import { canonicalJson, type Json } from "../../../core/json.js";
import { type Item, keyOf, partsOf } from "../catalog.js";
import { hashOf, isSame } from "../hash.js";
import type { Kind, Local, Merged, Offer } from "../kind.js";
import type { Source } from "../sources.js";
import { changed, mergeVersions, VERSION, type Version } from "./version.js";

export type Content = {
  value: Json;
  rank?: string;
  /** What travels with the value, and may differ between equal values. */
  extra?: Json;
  /** Where in which threads it was copied from. It is erased with them. */
  sources?: Source[];
};

/** Where one sort of value is stored. A space is one workspace, index or namespace. */
export interface Place {
  readonly kind: string;
  /** The space that a namespace is, if it is one of this sort that syncs. */
  spaceOf(namespace: string): string | undefined;
  /** Throws if the other side names something that cannot be here. */
  check(space: string, name: string): void;
  /** The names in a space, or nothing if it is unchanged. A name with the same stamp as before is not read. */
  list(space: string): Promise<Map<string, string | undefined> | undefined>;
  /** Hears that the catalog has all that `list` gave. */
  scanned?(space: string): Promise<void>;
  read(space: string, name: string): Promise<Content | undefined>;
  /** Replaces `old`. It gives `changed` if something else is there now, and `blocked` if nothing can have that name. */
  write(space: string, name: string, old: Content | undefined, next: Content | undefined): Promise<Written>;
  /** The name under which a version that lost is kept, or nothing if it adds nothing to the one that won. */
  copyOf(name: string, tag: string, loser: Content, winner?: Content): string | undefined;
  /** Whether people know of these values, so that they count in a result. */
  isShown?(space: string): boolean;
  /** Ends what `write` has put off. It runs before the catalog is stored. */
  finish?(): Promise<void>;
}
export type Written = "done" | "changed" | "blocked";

type Own = { stamp?: string; sources?: Source[] };

const hashIn = (content: Content | undefined) => content && hashOf(canonicalJson(content.value));
/** Letters and digits that differ on a file system that ignores case, too. */
const tagOf = (hash = "") =>
  hashOf(hash, 32)
    .replace(/[^a-z\d]/gi, "")
    .toLowerCase()
    .slice(0, 6);

export class Values implements Kind {
  constructor(
    private readonly local: Local,
    private readonly place: Place,
    private readonly namespaces: () => readonly string[],
  ) {}

  async scan(): Promise<void> {
    const { place, local } = this;
    const known = new Map<string, string[]>(
      this.namespaces().flatMap((own) => {
        const space = place.spaceOf(own);
        return space === undefined ? [] : [[space, []]];
      }),
    );
    for (const { key, head } of local.catalog.ofKind<Version, Own>(place.kind)) {
      const [, space, name] = partsOf(key);
      if (head.hash) getOrCreate(known, space, () => []).push(name);
    }
    for (const [space, names] of known) {
      const listed = await place.list(space);
      for (const name of listed ? new Set([...names, ...listed.keys()]) : [])
        await this.#look(space, name, listed?.get(name));
      if (listed) await place.scanned?.(space);
    }
  }

  async #look(space: string, name: string, stamp: string | undefined): Promise<void> {
    const { catalog, device } = this.local;
    const key = keyOf(this.place.kind, space, name);
    const { head, own } = this.#itemOf(key) ?? {};
    if (stamp && stamp === own?.stamp) return;
    await this.local.pause();
    const content = await this.place.read(space, name);
    const hash = hashIn(content);
    if (!head && !content) return;
    const next = hash === head?.hash ? head : changed(head, device, hash, content?.rank);
    await catalog.set(key, next, content ? { ...own, stamp } : {});
  }

  check(key: string, head: unknown): void {
    const [, space, name] = partsOf(key);
    this.place.check(space, name);
    v.assert(VERSION, head);
  }

  async extrasOf(): Promise<undefined> {}

  wants(key: string, head: Version): number | undefined {
    const own = this.#itemOf(key)?.head;
    const { version, loser } = mergeVersions(own, head);
    return head.hash && head.hash !== own?.hash && (version.hash === head.hash || loser === head)
      ? 0
      : undefined;
  }

  async bodyOf(key: string): Promise<Json | undefined> {
    const [[, space, name], item] = [partsOf(key), this.#itemOf(key)];
    const content = await this.place.read(space, name);
    return content && (await this.#isCurrent(key, content))
      ? { ...content, sources: item?.own.sources }
      : undefined;
  }

  async merge(key: string, head: Version, _: unknown, bodies: readonly Json[]): Promise<Merged> {
    const [{ place, local }, [, space, name], item] = [this, partsOf(key), this.#itemOf(key)];
    const { version, loser } = mergeVersions(item?.head, head);
    const theirs = (bodies as Content[]).find((body) => hashIn(body) === head.hash);
    if (!theirs && this.wants(key, head) !== undefined) return "incomplete";
    const isReplaced = version.hash !== item?.head.hash;
    if (isReplaced || loser) {
      const ours = await place.read(space, name);
      if (!(await this.#isCurrent(key, ours))) return "later";
      if (loser)
        await this.#keep(
          space,
          name,
          ...((loser === head ? [theirs, ours] : [ours, theirs]) as [Content, Content]),
        );
      const next = version.hash ? theirs : undefined;
      const written = isReplaced ? await place.write(space, name, ours, next) : "done";
      local.needsScan ||= written !== "done";
      if (written === "changed") return "later";
      if (written === "blocked") await this.#keep(space, name, next as Content);
      local.needsWipe ||= !version.hash;
      if (isReplaced && place.isShown?.(space) !== false) local.count();
    }
    await local.catalog.set(
      key,
      version,
      isReplaced ? { sources: version.hash && theirs?.sources } : (item?.own ?? {}),
    );
    return "done";
  }

  async offer(key: string, head: Version | undefined): Promise<Offer | "later" | undefined> {
    const own = this.#itemOf(key)?.head as Version;
    if (isSame(own, head)) return undefined;
    const replaces = own.hash !== head?.hash;
    const body = replaces && own.hash ? await this.bodyOf(key) : undefined;
    if (replaces && own.hash && !body) return "later";
    return {
      head: own,
      body,
      to: 1,
      replaces,
      counts: replaces && this.place.isShown?.(partsOf(key)[1]) !== false,
    };
  }

  #itemOf(key: string): Item<Version, Own> | undefined {
    return this.local.catalog.get(key);
  }

  /** Whether the catalog has this content. If not, the next scan reads it whatever its stamp says. */
  async #isCurrent(key: string, content: Content | undefined): Promise<boolean> {
    const item = this.#itemOf(key);
    if (hashIn(content) === item?.head.hash) return true;
    if (item) await this.local.catalog.set(key, item.head, { ...item.own, stamp: undefined });
    this.local.needsScan = true;
    return false;
  }

  /** The copy is named after its content, so two devices that both make it make the same one. */
  async #keep(space: string, name: string, loser: Content, winner?: Content): Promise<void> {
    const { place, local } = this;
    const copy = place.copyOf(name, tagOf(hashIn(loser)), loser, winner);
    if (copy === undefined || (await place.read(space, copy))) return;
    await place.write(space, copy, undefined, loser);
    local.needsScan = true;
    local.count();
    if (!local.result.keptTwice.some((own) => own.copy === copy)) local.result.keptTwice.push({ name, copy });
  }
}
