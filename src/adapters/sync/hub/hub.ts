// A hub for one owner. It only passes data on: nothing in it is read as a thread, so no device can make the
// server run anything.
import { ulid } from "ulid";
import { digestOf } from "../../../core/digest.js";
import { VictorError } from "../../../core/errors.js";
import type { Json } from "../../../core/json.js";
import type { Records, Store } from "../../../core/ports/store.js";
import { hubNamespace } from "../../../core/records/owners.js";
import { withLeases } from "../leases.js";
import { Parts } from "./parts.js";
import {
  BATCH,
  HUB_FORMAT,
  type HubItem,
  type HubLock,
  type HubReply,
  type HubRequest,
  type Write,
} from "./protocol.js";

const CHANGES_A_REPLY = 200;
/** A device that has missed more writes than this compares all heads again. */
const MARKS = 20_000;

/** Each write leaves a mark, by which a cursor from another history of this hub is known. */
type State = { latest: number; writes: number; mark: string; lock?: HubLock };

const padded = (number: number) => `${number}`.padStart(12, "0");
const KEYS = {
  state: "state",
  item: (name: string) => `item:${name}`,
  change: (version: number) => `change:${padded(version)}`,
  mark: (writes: number) => `mark:${writes % MARKS}`,
};
const cursorOf = (seen: number, { writes, mark }: State) => (writes ? `${seen}.${writes}.${mark}` : "");

export async function answerDevice(
  store: Store,
  owner: string | undefined,
  request: HubRequest,
): Promise<HubReply> {
  if (request.v !== HUB_FORMAT)
    throw new VictorError(
      "unsupported_format",
      `The device syncs in format ${request.v}, and the hub in ${HUB_FORMAT}. Upgrade victor-edge on the older.`,
    );
  const hub = new Hub(store.records, hubNamespace(owner));
  if (!request.writes) return hub.answer(request);
  return withLeases([store], `victor.hub ${await digestOf(owner ?? null)}`, {}, () => hub.answer(request));
}

class Hub {
  readonly #parts: Parts;

  constructor(
    private readonly records: Records,
    private readonly namespace: string,
  ) {
    this.#parts = new Parts(records, namespace);
  }

  async answer(request: HubRequest): Promise<HubReply> {
    const state = (await this.#get<State>(KEYS.state)) ?? { latest: 0, writes: 0, mark: "" };
    const reply: HubReply = { v: HUB_FORMAT, isEmpty: state.lock ? undefined : true };
    if (state.lock && state.lock.id !== request.lock.id) return { ...reply, lock: state.lock };
    const [seen = "0", writes, mark] = request.cursor ? request.cursor.split(".") : [];
    if (request.cursor && !(mark && mark === (await this.#get(KEYS.mark(Number(writes))))))
      return { ...reply, isReset: true };

    if (request.writes) return { ...reply, ...(await this.#write(state, Number(seen), request)) };
    return {
      ...reply,
      ...(request.changes && (await this.#changes(state, Number(seen)))),
      heads: request.heads && (await this.#items(request.heads)),
      reads: request.reads && (await this.#parts.read(request.reads)),
    };
  }

  async #get<Value>(key: string): Promise<Value | undefined> {
    return (await this.records.get(this.namespace, key)) as Value | undefined;
  }

  /** As many of these as fit in a reply. */
  async #items(names: readonly string[]): Promise<HubItem[]> {
    const items: HubItem[] = [];
    for (
      let size = 0;
      items.length < names.length && size < BATCH.bytes;
      size += items.at(-1)?.head?.length ?? 0
    )
      items.push((await this.#get<HubItem>(KEYS.item(names[items.length] as string))) ?? { version: 0 });
    return items;
  }

  async #changes(state: State, seen: number): Promise<Partial<HubReply>> {
    const query = { prefix: "change:", after: KEYS.change(seen), limit: CHANGES_A_REPLY };
    const found = seen < state.latest ? await this.records.list(this.namespace, query) : [];
    // Those that were written after the state was read come with the next cursor.
    const due = found.filter(([key]) => key <= KEYS.change(state.latest)) as [string, string][];
    const items = await this.#items(due.map(([, name]) => name));
    const hasMore = items.length < due.length || due.length === CHANGES_A_REPLY;
    return {
      changes: Object.fromEntries(items.map((item, index) => [due[index]?.[1], item])),
      cursor: cursorOf(hasMore ? Number(due[items.length - 1]?.[0].slice(-12)) : state.latest, state),
      hasMore: hasMore || undefined,
    };
  }

  /** All that a request changes is one write of records, so a crash leaves all of it or none. */
  async #write(before: State, seen: number, { lock, writes = [] }: HubRequest): Promise<Partial<HubReply>> {
    const state = { ...before, lock: lock.key || !before.lock ? lock : before.lock };
    const changes = new Map<string, Json | undefined>();
    const refused = new Set<string>();
    for (const write of writes)
      if (refused.has(write.name) || !(await this.#apply(write, state, changes))) refused.add(write.name);

    Object.assign(state, { writes: state.writes + 1, mark: ulid().slice(-8) });
    await this.records.write(
      this.namespace,
      changes.set(KEYS.state, state).set(KEYS.mark(state.writes), state.mark),
    );
    if (this.#parts.hasDropped) await this.records.wipe?.("log");
    // A device that had seen all before its own writes need not read them back.
    return { refused: [...refused], cursor: cursorOf(seen === before.latest ? state.latest : seen, state) };
  }

  async #apply(
    { name, version, piece, commit }: Write,
    state: State,
    changes: Map<string, Json | undefined>,
  ) {
    const key = KEYS.item(name);
    const item = ((changes.get(key) ?? (await this.#get(key))) as HubItem | undefined) ?? { version: 0 };
    // A request whose reply was lost comes again.
    if (item.version !== version) return !!commit && item.head === commit.head;
    const [part, staged = 0] = item.staged ?? [];
    if (piece && piece.index > (piece.part === part ? staged : 0)) return false;
    if (part && piece?.part !== part) this.#parts.dropPieces(name, part, staged, changes);

    if (!commit) {
      if (!piece) return false;
      this.#parts.addPiece(name, piece, changes);
      const count = Math.max(piece.index + 1, piece.part === part ? staged : 0);
      changes.set(key, { ...item, staged: [piece.part, count] });
      return true;
    }
    const { head, generation, to } = commit;
    if (item.generation && item.generation !== generation)
      await this.#parts.drop(name, item.generation, changes);
    if (piece) this.#parts.add(name, generation, to, piece, changes);
    if (version) changes.set(KEYS.change(version), undefined);
    changes.set(KEYS.change(++state.latest), name).set(key, { version: state.latest, head, generation });
    return true;
  }
}
