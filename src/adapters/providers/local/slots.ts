import * as v from "valibot";
import { untilAborted } from "../../../core/async.js";
import { digestOf } from "../../../core/digest.js";
import { VictorError } from "../../../core/errors.js";
import type { ModelCall, ModelReply } from "../../../core/ports/model.js";
import type { Store } from "../../../core/ports/store.js";
import { eraseDue, type Keeper } from "../../../core/records/copies.js";
import { type CheckpointNames, keeperNameOf } from "./checkpoint-names.js";
import { IdleTask, MIN_CHECKPOINT_TOKENS } from "./idle-task.js";
import type { Ask } from "./server.js";

const MAX_THREADS_REMEMBERED = 256;
const FILE_TIMEOUT_MS = 120_000;
const MAX_OVERWRITES = 3;

/** `id_task` grows with each request, and is absent until a slot's first. Older servers count no tokens. */
const SlotList = v.array(
  v.object({
    id: v.number(),
    is_processing: v.boolean(),
    id_task: v.optional(v.number(), -1),
    n_prompt_tokens: v.optional(v.number()),
  }),
);
type Slot = v.InferOutput<typeof SlotList>[number];

const Saved = v.object({ n_saved: v.optional(v.number(), 0) });

/** All warm-ups share one cache, which belongs to no conversation. */
const WARMED = "";
const keyOf = ({ isWarmUp, conversation }: ModelCall) => (isWarmUp ? WARMED : conversation);

/** What is known of a conversation's cache. */
interface Cache {
  /** The digest of the conversation's name. */
  id: string;
  store?: Store;
  /** The slot as the last reply left it. Absent until the server has said which that was. */
  slot?: Slot;
  file?: string;
  isSaved?: boolean;
}

/**
 * Keeps each conversation in a slot of llama.cpp's server, saves that slot when the server is idle, and
 * restores it when it was lost. The server compares tokens before it reuses any, so whatever goes wrong
 * here costs a prefill and never an answer. In doubt it leaves the choice of slot to the server, which
 * then also looks in its own store of displaced prompts.
 */
export class Slots {
  readonly #caches = new Map<string, Cache>();
  readonly #reserved = new Set<number>();
  readonly #saving = new IdleTask(() => this.#save());
  readonly #migrated = new WeakSet<Store>();
  #requests = 0;
  #marking: Promise<void> | undefined;

  constructor(
    private readonly asker: (signal?: AbortSignal) => Ask,
    /** Absent where the server cannot save. */
    private readonly names: CheckpointNames | undefined,
  ) {}

  async use(call: ModelCall, send: (slot?: number) => Promise<ModelReply>): Promise<ModelReply> {
    const { store, signal } = call;
    // What cannot be erased now stays due.
    if (store) await untilAborted(this.eraseDue(store), signal).catch(() => signal.throwIfAborted());
    const cacheId = this.names ? await digestOf(call.conversation) : "";
    const before = await this.#list(call.signal);
    let slot: number | undefined;
    let reply: ModelReply | undefined;
    this.#saving.cancel();
    this.#requests++;
    try {
      const known = this.#caches.get(keyOf(call));
      const file = known
        ? known.file
        : store && this.names?.count
          ? await this.names.find(store, cacheId).catch(() => undefined)
          : undefined;
      const { id, restores } = this.#choose(before, known, !!file);
      slot = id;
      if (id !== undefined) this.#reserved.add(id);
      if (restores) await this.#transfer("restore", id, file, call.signal);

      reply = await send(id);
      await this.#remember(call, reply, { id: cacheId, store, file: known?.file }, { before, id });
      return reply;
    } finally {
      if (slot !== undefined) this.#reserved.delete(slot);
      if (!--this.#requests && this.names?.count) this.#saving.startAfter(reply ?? { parts: [] });
    }
  }

  /** Saves now what would be saved later. */
  async flush(): Promise<void> {
    await this.#marking;
    await this.#saving.flush();
  }

  /** Erases the checkpoints of threads that were deleted while the server was out of reach. */
  async eraseDue(store: Store): Promise<void> {
    if (!this.names) return;
    const keeper = this.#keeperFor(store, this.names);
    if (!this.#migrated.has(store)) await this.names.migrate(store, keeper);
    this.#migrated.add(store);
    await eraseDue(store, keeper);
  }

  #keeperFor(store: Store, names: CheckpointNames): Keeper {
    // A model that is made for each request must not be kept for ever, so the latest one stands for all.
    // The others save nothing more, since their file is no longer theirs.
    return {
      name: keeperNameOf(names.server),
      erase: (copies) => this.#erase(store, names, names.read(copies)),
    };
  }

  /** The server cannot delete a file, but it can empty a slot and save that in its place. */
  async #erase(store: Store, names: CheckpointNames, copies: { id: string; file: string }[]): Promise<void> {
    const ids = new Set(copies.map(({ id }) => id));
    const dropped = [...this.#caches].filter(([, { id }]) => ids.has(id));
    for (const [conversation, cache] of dropped) {
      cache.file = undefined;
      this.#caches.delete(conversation);
    }
    await this.#marking;
    await this.#saving.ended();
    const files = await names.release(store, copies);
    if (!files.length && !dropped.length) return;

    const slots = (await this.asker()("/slots", SlotList)).toSorted((a, b) => a.id_task - b.id_task);
    const idle = slots.filter(({ id, is_processing }) => !is_processing && !this.#reserved.has(id));
    const isLeftByAny = (slot: Slot, caches: Cache[]) => caches.some((cache) => isLeftBy(slot, cache));
    const own = idle.filter((slot) =>
      isLeftByAny(
        slot,
        dropped.map(([, cache]) => cache),
      ),
    );
    // If another process ran the thread, it may be in any slot that we know nothing of.
    const unknown = idle.filter((slot) => !isLeftByAny(slot, [...this.#caches.values()]));
    const emptied = dropped.length < ids.size || !own.length ? unknown : own;
    for (const { id } of emptied) await this.#empty(id);
    for (const file of files) await this.#overwrite(file, (emptied[0] ?? idle[0] ?? slots[0])?.id);
  }

  async #empty(slot?: number): Promise<void> {
    await this.asker()(`/slots/${slot}?action=erase`, v.unknown(), {}, FILE_TIMEOUT_MS);
  }

  /** A request can take the slot between the two steps, and its conversation would then be in the file. */
  async #overwrite(filename: string, slot?: number): Promise<void> {
    for (let tries = 0; tries < MAX_OVERWRITES; tries++) {
      await this.#empty(slot);
      const { n_saved } = await this.asker()(
        `/slots/${slot}?action=save`,
        Saved,
        { filename },
        FILE_TIMEOUT_MS,
      );
      if (!n_saved) return;
    }
    throw new VictorError("busy", `The server was too busy to overwrite ${filename}.`, { retryable: true });
  }

  #choose(slots: Slot[], known: Cache | undefined, hasFile: boolean): { id?: number; restores?: boolean } {
    const idle = slots.filter(({ id, is_processing }) => !is_processing && !this.#reserved.has(id));
    const intact = (cache: Cache | undefined) => idle.find((slot) => holds(slot, cache, slots));
    const heldIds = Array.from(
      this.#caches.values(),
      (cache) => slots.find((slot) => isLeftBy(slot, cache))?.id,
    );
    const oldest = idle.toSorted((a, b) => a.id_task - b.id_task);
    const free = oldest.find(({ id }) => !heldIds.includes(id));

    if (intact(known)) return { id: intact(known)?.id };
    const isLost = !known || (known.slot && !slots.some((slot) => isLeftBy(slot, known)));
    // An old checkpoint is worse than the server's own store, unless a restart has emptied that.
    const isBest = !known || known.isSaved || slots.every(({ id_task }) => id_task < 0);
    const target = free ?? oldest[0];
    if (hasFile && isLost && isBest && target) return { id: target.id, restores: true };
    if (known) return {};
    // Left to itself, the server would give a new thread the slot of any other with the same system prompt.
    return {
      id: (intact(this.#caches.get(WARMED)) ?? (heldIds.some(Number.isInteger) ? free : undefined))?.id,
    };
  }

  async #remember(
    call: ModelCall,
    { usage }: ModelReply,
    cache: Cache,
    sent: { before: Slot[]; id?: number },
  ): Promise<void> {
    const { thread, isWarmUp } = call;
    this.#caches.delete(keyOf(call));
    this.#caches.set(keyOf(call), cache);
    for (const [oldest] of this.#caches) {
      if (this.#caches.size <= MAX_THREADS_REMEMBERED) break;
      this.#caches.delete(oldest);
    }
    // A busy server is slow to answer this, so the reply does not wait for it.
    this.#marking = this.#list().then((slots) => {
      const wasUsed = (slot: Slot, index: number) =>
        !slot.is_processing && slot.id_task !== sent.before[index]?.id_task;
      const candidates = slots.filter((slot, index) =>
        sent.id === undefined ? wasUsed(slot, index) : slot.id === sent.id,
      );
      cache.slot = candidates.toSorted((a, b) => a.id_task - b.id_task).at(-1);
    });
    const isWorthSaving = usage.inputTokens >= MIN_CHECKPOINT_TOKENS && !isWarmUp;
    const [{ names }, { store, id }] = [this, cache];
    if (isWorthSaving && names?.count && store && thread !== undefined)
      cache.file = await names.claim(store, thread, id, this.#keeperFor(store, names)).catch(() => undefined);
  }

  /** A save holds up the whole server, so it waits for a time when nobody uses it. */
  async #save(): Promise<void> {
    for (const cache of [...this.#caches.values()].filter(({ file, isSaved }) => file && !isSaved)) {
      const slots = await this.#list();
      if (this.#requests || slots.some(({ is_processing }) => is_processing)) return;
      const slot = slots.find((slot) => holds(slot, cache, slots));
      const { id, file, store } = cache;
      if (!slot || !file || !store) continue;
      // The thread may have been deleted, or its file given to another. A store that is closed cannot say.
      if ((await this.names?.find(store, id).catch(() => file)) !== file) cache.file = undefined;
      if (!cache.file || this.#requests) continue;
      cache.isSaved = await this.#transfer("save", slot.id, file);
      if (cache.isSaved) await this.names?.markSaved(store, id, file).catch(() => {});
    }
  }

  #list(signal?: AbortSignal): Promise<Slot[]> {
    return this.asker(signal)("/slots", SlotList).catch(() => []);
  }

  #transfer(
    action: "save" | "restore",
    slot?: number,
    filename?: string,
    signal?: AbortSignal,
  ): Promise<boolean> {
    return this.asker(signal)(
      `/slots/${slot}?action=${action}`,
      v.unknown(),
      { filename },
      FILE_TIMEOUT_MS,
    ).then(
      () => true,
      () => false,
    );
  }
}

/** Whether the slot has had no request since the cache's last one, and is not known to be empty. */
function isLeftBy(slot: Slot, cache: Cache | undefined): boolean {
  return slot.id === cache?.slot?.id && slot.id_task === cache.slot.id_task && slot.n_prompt_tokens !== 0;
}

/** Slots that share one pool are emptied when another starts. With no count, only the latest is certain. */
function holds(slot: Slot, cache: Cache | undefined, all: Slot[]): boolean {
  return (
    isLeftBy(slot, cache) && (!!slot.n_prompt_tokens || all.every(({ id_task }) => id_task <= slot.id_task))
  );
}
