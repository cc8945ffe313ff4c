// One round with a hub: take what changed there, and then store there what it lacks.

import { VictorError } from "../../../core/errors.js";
import { LOCK } from "../../../core/journal/locked.js";
import type { Json } from "../../../core/json.js";
import { DEVICE } from "../../../core/records/touched.js";
import { type Encryption, encryptionOf } from "../encryption/encrypted.js";
import { hashOf, isSame } from "../hash.js";
import { type Offered, pull } from "../pull.js";
import type { Replica } from "../replica.js";
import { download, dropDownload } from "./download.js";
import type { HubLink } from "./link.js";
import { BATCH, bytesOf, type HubItem, type HubReply, type HubRequest, type Write } from "./protocol.js";
import { writesOf } from "./upload.js";

/** How often a hub may name another lock or history in one round. */
const MAX_RESTARTS = 4;

/** What a store knows of one hub. */
type Standing = {
  cursor?: string;
  /** The hub has every change of the catalog up to this number, but for those in `again`. */
  sent: number;
  again: string[];
  /** Only an encrypted store keeps the hub's key, and knows which change of its passphrase the hub has had. */
  key?: string;
  /** It was last synced encrypted, so leaving the passphrase out is a slip, even if the hub is empty now. */
  isSealed?: boolean;
  change?: string;
};

type Known = Omit<HubItem, "head"> & { head?: unknown };

class Restart extends Error {}

/** Returns the keys of the items that are not yet in step. `onSent` hears of each item that the hub has taken. */
export async function exchangeWithHub(
  replica: Replica,
  link: HubLink,
  onSent: () => void,
): Promise<string[]> {
  const record = `hub:${hashOf(link.url)}`;
  const stored = (await replica.store.records.get(DEVICE, record)) as Standing | undefined;
  if (stored?.isSealed && !link.secret())
    throw new VictorError(
      "wrong_key",
      "This store has synced with this hub encrypted, so nothing is sent in the clear. Give sync() the `passphrase` or `key`.",
    );
  link.start(stored?.key);
  const standing: Standing = stored
    ? { ...stored }
    : { sent: 0, again: [], change: encryptionOf(replica.store)?.change };
  for (let restarts = 0; restarts <= MAX_RESTARTS; restarts++) {
    try {
      return await new Exchange(replica, link, record, standing, onSent).run();
    } catch (error) {
      if (!(error instanceof Restart)) throw error;
    }
  }
  throw new VictorError(
    "sync_failed",
    "The hub keeps forgetting what it has stored. Do all its processes share one store?",
  );
}

class Exchange {
  /** The hub's items that this round has seen, by key. */
  readonly #known = new Map<string, Known>();
  /** The items that need another round. */
  readonly #left = new Set<string>();
  #isEmpty = false;
  #saved: string;

  constructor(
    private readonly replica: Replica,
    private readonly link: HubLink,
    private readonly record: string,
    private readonly standing: Standing,
    private readonly onSent: () => void,
  ) {
    this.#saved = JSON.stringify(standing);
  }

  async run(): Promise<string[]> {
    const { standing, replica } = this;
    const dirty = () => [
      ...new Set([...standing.again, ...replica.catalog.since(standing.sent).map(({ key }) => key)]),
    ];
    await this.#pullChanges(dirty().slice(0, BATCH.items));

    const [again, changed] = [[...standing.again], replica.catalog.since(standing.sent)];
    for (let from = 0; from < again.length; from += BATCH.items)
      await this.#push(again.slice(from, from + BATCH.items));
    standing.again = [];
    for (let from = 0; from < changed.length; from += BATCH.items) {
      const batch = changed.slice(from, from + BATCH.items);
      await this.#push(batch.map(({ key }) => key));
      standing.sent = batch.at(-1)?.number as number;
      await this.#save();
    }
    if (!this.#isEmpty && (await this.#hasNewPassphrase())) await this.#write([]);
    await this.#save();
    await dropDownload(replica.store.records);
    return [...this.#left];
  }

  /** The store's passphrase has changed since the hub got it. Another tab or process may have changed it again. */
  async #hasNewPassphrase(): Promise<boolean> {
    const encryption = this.#encryption;
    if (!encryption || encryption.change === this.standing.change) return false;
    return (
      encryption.change === ((await encryption.inner.records.get(...LOCK)) as { change?: string }).change
    );
  }

  /** The store's encryption, unless the sync was given a secret of its own. */
  get #encryption(): Encryption | undefined {
    const encryption = encryptionOf(this.replica.store);
    return encryption?.secret === this.link.secret() ? encryption : undefined;
  }

  /** The first request also asks for the heads of `keys`, which saves one. */
  async #pullChanges(keys: readonly string[]): Promise<void> {
    for (let reply: HubReply | undefined; !reply || reply.hasMore; ) {
      const asked = reply ? [] : keys;
      reply = await this.#ask({
        changes: true,
        heads: asked.length ? asked.map((key) => this.link.nameOf(key)) : undefined,
      });
      const heads = (reply.heads ?? []).map((item, index) =>
        this.#learn(this.link.nameOf(asked[index] as string), item, asked[index]),
      );
      const changes = Object.entries(reply.changes ?? {}).map(([name, item]) => this.#learn(name, item));
      // Of two looks at one item, that for `heads` was the later. Either is safe, as a write names its version.
      await this.#pull([...new Map([...heads, ...changes].flat().map((own) => [own.key, own])).values()]);
      this.standing.cursor = reply.cursor;
      await this.#save();
    }
  }

  #learn(name: string, { head: text, ...item }: HubItem, asked?: string): Offered[] {
    const [key = asked as string, head, extras] = (text ? JSON.parse(this.link.open(text, name)) : []) as [
      string?,
      unknown?,
      Json?,
    ];
    this.#known.set(key, { ...item, head });
    return head === undefined ? [] : [{ key, head, extras: async () => extras ?? undefined }];
  }

  async #pull(offered: readonly Offered[]): Promise<void> {
    const { replica, link } = this;
    const left = await pull(replica, offered, (wanted) => {
      const downloads = wanted.map(({ key, from }) => {
        const { generation = "", version } = this.#known.get(key) as Known;
        return { name: link.nameOf(key), generation, from, version };
      });
      return download(replica.store.records, link, downloads, (reads) => this.#ask({ reads }));
    });
    for (const key of left) this.#left.add(key);
  }

  async #push(keys: readonly string[]): Promise<void> {
    const { replica, link } = this;
    for (let unknown = keys.filter((key) => !this.#known.has(key)); unknown.length; ) {
      const names = unknown.map((key) => link.nameOf(key));
      const { heads = [] } = await this.#ask({ heads: names });
      if (!heads.length) throw new Error("The hub sent none of what was asked for.");
      await this.#pull(
        heads.flatMap((item, index) => this.#learn(names[index] as string, item, unknown[index])),
      );
      unknown = unknown.slice(heads.length);
    }

    let [batch, bytes]: [{ write: Write; key: string; counts: boolean }[], number] = [[], 0];
    const send = async () => {
      const refused = batch.length ? await this.#write(batch.map(({ write }) => write)) : [];
      for (const { write, key, counts } of batch) {
        if (refused.includes(write.name)) this.#left.add(key);
        else if (write.commit && counts) this.onSent();
      }
      [batch, bytes] = [[], 0];
    };
    for (const key of keys) {
      const item = this.#known.get(key) as Known;
      const own = replica.catalog.items.get(key);
      if (this.#left.has(key) || !own || isSame(own.head, item.head)) continue;
      await replica.pause();
      const offer = await replica.kindOf(key).offer(key, item.head, !!link.key);
      if (offer === "later") this.#left.add(key);
      if (!offer || offer === "later") continue;
      this.#known.delete(key);
      for (const write of writesOf(link, key, offer, item as HubItem)) {
        if (this.#left.has(key)) break;
        bytes += bytesOf(write);
        if (batch.push({ write, key, counts: offer.counts }) === BATCH.items || bytes >= BATCH.bytes)
          await send();
      }
    }
    await send();
  }

  /** Returns the names that were refused. */
  async #write(writes: Write[]): Promise<string[]> {
    // The hub must never know of a version that this store could forget.
    await this.replica.catalog.save();
    const storesLock = this.#isEmpty || (await this.#hasNewPassphrase());
    const { refused = [], cursor } = await this.#ask({ writes }, storesLock);
    Object.assign(this.standing, { cursor }, storesLock && { change: this.#encryption?.change });
    this.#isEmpty = false;
    return refused;
  }

  async #ask(request: Omit<HubRequest, "v" | "lock">, storesLock?: boolean): Promise<HubReply> {
    const { standing, link, replica } = this;
    const reply = await link.send(
      { ...request, cursor: standing.cursor || undefined },
      replica.signal,
      storesLock,
    );
    if (reply.lock) await link.adopt(reply.lock);
    if (reply.lock || reply.isReset) {
      Object.assign(standing, { cursor: undefined, sent: 0 });
      throw new Restart();
    }
    this.#isEmpty = !!reply.isEmpty;
    return reply;
  }

  async #save(): Promise<void> {
    const { standing, replica, link } = this;
    await replica.catalog.save();
    standing.again = [...new Set([...standing.again, ...this.#left])];
    Object.assign(standing, { key: encryptionOf(replica.store) && link.key, isSealed: !!link.key });
    if (this.#saved === JSON.stringify(standing)) return;
    await replica.store.records.write(DEVICE, [[this.record, standing]]);
    this.#saved = JSON.stringify(standing);
  }
}
