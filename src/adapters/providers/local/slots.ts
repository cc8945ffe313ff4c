import * as v from "valibot";
import { type ModelCall, type ModelReply, WARM_THREAD } from "../../../core/ports/model.js";
import type { CheckpointNames } from "./checkpoint-names.js";
import { IdleTask, MIN_CHECKPOINT_TOKENS } from "./idle-task.js";
import type { Ask } from "./server.js";

const MAX_THREADS_REMEMBERED = 256;
const FILE_TIMEOUT_MS = 120_000;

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

/** What is known of a conversation's cache. */
interface Cache {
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
  #requests = 0;
  #marking: Promise<void> | undefined;

  constructor(
    private readonly asker: (signal?: AbortSignal) => Ask,
    /** Absent where the server cannot save, or is not to. */
    private readonly names: CheckpointNames | undefined,
  ) {}

  async use(call: ModelCall, send: (slot?: number) => Promise<ModelReply>): Promise<ModelReply> {
    const before = await this.#list(call.signal);
    let slot: number | undefined;
    let reply: ModelReply | undefined;
    this.#saving.cancel();
    this.#requests++;
    try {
      const known = this.#caches.get(call.conversation);
      const file = known
        ? known.file
        : call.records && (await this.names?.find(call.records, call.conversation).catch(() => undefined));
      const { id, restores } = this.#choose(before, known, !!file);
      slot = id;
      if (id !== undefined) this.#reserved.add(id);
      if (restores) await this.#transfer("restore", id, file, call.signal);

      reply = await send(id);
      await this.#remember(call, reply, restores ? undefined : known?.file, { before, id });
      return reply;
    } finally {
      if (slot !== undefined) this.#reserved.delete(slot);
      if (!--this.#requests && this.names) this.#saving.startAfter(reply ?? { parts: [] });
    }
  }

  /** Saves now what would be saved later. */
  async flush(): Promise<void> {
    await this.#marking;
    await this.#saving.flush();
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
      id: (intact(this.#caches.get(WARM_THREAD)) ?? (heldIds.some(Number.isInteger) ? free : undefined))?.id,
    };
  }

  async #remember(
    { conversation, records }: ModelCall,
    { usage }: ModelReply,
    file: string | undefined,
    sent: { before: Slot[]; id?: number },
  ): Promise<void> {
    const cache: Cache = { file };
    this.#caches.delete(conversation);
    this.#caches.set(conversation, cache);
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
    const isWorthSaving = usage.inputTokens >= MIN_CHECKPOINT_TOKENS && conversation !== WARM_THREAD;
    if (isWorthSaving && records)
      cache.file ??= await this.names?.claim(records, conversation).catch(() => undefined);
  }

  /** A save holds up the whole server, so it waits for a time when nobody uses it. */
  async #save(): Promise<void> {
    for (const cache of [...this.#caches.values()].filter(({ file, isSaved }) => file && !isSaved)) {
      const slots = await this.#list();
      if (this.#requests || slots.some(({ is_processing }) => is_processing)) return;
      const slot = slots.find((slot) => holds(slot, cache, slots));
      if (slot) cache.isSaved = await this.#transfer("save", slot.id, cache.file);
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
