import { digestOf } from "../core/digest.js";
import { getOrCreate } from "../core/get-or-create.js";
import { journalOf } from "../core/journal/access.js";
import type { RunContext } from "../core/journal/context.js";
import type { JsonObject } from "../core/json.js";
import { eraseDue, noteCopy } from "../core/records/copies.js";
import { indexKeeper } from "../core/records/index-keeper.js";
import { noteOwnersCopy } from "../core/records/owners.js";
import type { Hit, SearchIndex } from "./search/search-index.js";

/** A scope, and within it the one owner who may recall a memory. With no owner, the whole scope may. */
export interface Whose {
  scope: string;
  owner?: string;
}

/** The entries of an index that are memories. Each is erased with the thread that it came from. */
export class Memories {
  readonly #index: SearchIndex;
  readonly #byScope = new Map<string, SearchIndex>();

  constructor(index: SearchIndex) {
    this.#index = index;
  }

  /** With no `ctx` it comes from no thread, and is erased with the owner who has the scope's name. */
  async add({ scope, owner }: Whose, text: string, ctx?: RunContext): Promise<string> {
    const index = await this.#indexOf(scope);
    const id = `memory:${await digestOf(owner === undefined ? [scope, text] : [scope, text, owner])}`;
    const { records } = index.home;
    if (ctx) {
      // The thread is stored first, so that there is never a memory of one that cannot be deleted.
      await journalOf(ctx).commit();
      const [known] = await index.list((_, own) => own === id);
      if (known?.metadata?.byProgram) return id;
      await noteCopy(storeOf(ctx), ctx.thread, indexKeeper(index), id);
    } else if (records) await noteOwnersCopy(records, scope, indexKeeper(index), id);
    const metadata = { memoryOf: scope, owner, byProgram: ctx ? undefined : true };
    await index.add([{ id, text, metadata }], { signal: ctx?.signal });
    return id;
  }

  async search({ scope, owner }: Whose, text: string, k: number, ctx: RunContext): Promise<Hit[]> {
    const index = await this.#indexOf(scope);
    if (index !== this.#index) await this.#moveToShared(scope, index, ctx);
    await eraseDue(storeOf(ctx), indexKeeper(index));
    const filter = (kept: JsonObject) => kept.memoryOf === scope && (kept.owner ?? owner) === owner;
    return index.search({ text, k, filter, mode: "vector", signal: ctx.signal });
  }

  async list(scope: string): Promise<{ id: string; text: string }[]> {
    const indexes = [...new Set([await this.#indexOf(scope), this.#index])];
    const entries = await Promise.all(indexes.map((index) => index.list({ memoryOf: scope })));
    return entries.flat().map(({ id, text = "" }) => ({ id, text }));
  }

  async forget(scope: string, ids: readonly string[] | undefined): Promise<void> {
    const own = (await this.list(scope)).map(({ id }) => id);
    for (const index of new Set([await this.#indexOf(scope), this.#index])) {
      await index.remove(ids ? own.filter((id) => ids.includes(id)) : own);
      await index.home.records?.wipe?.("all");
    }
  }

  /**
   * Where each thread has a store of its own, memories go to the records that the threads share. An index is
   * read into memory whole, so each scope has one there.
   */
  async #indexOf(scope: string): Promise<SearchIndex> {
    const { name, shared } = this.#index.home;
    if (!shared) return this.#index;
    const digest = await digestOf(scope);
    return getOrCreate(this.#byScope, scope, () => this.#index.sibling(shared, `${name}:${digest}`));
  }

  /** In format 1, such a store kept the memories of its thread itself. */
  async #moveToShared(scope: string, shared: SearchIndex, ctx: RunContext): Promise<void> {
    const local = await this.#index.list({ memoryOf: scope });
    for (const { id } of local) await noteCopy(storeOf(ctx), ctx.thread, indexKeeper(shared), id);
    await shared.add(local);
    await this.#index.remove(local.map(({ id }) => id));
  }
}

const storeOf = (ctx: RunContext) => journalOf(ctx).store;
