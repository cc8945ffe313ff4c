import { attempt, nameOf } from "../agent/attempt.js";
import { digestOf } from "../digest.js";
import { checkCounts, invalidArgument } from "../errors.js";
import type { Json } from "../json.js";
import { checkOptions } from "../options.js";
import { callsOf, textOf } from "../ports/message.js";
import type { Model, ModelCall, ModelReply, ModelRequest } from "../ports/model.js";
import { wrapModel } from "../ports/model.js";
import { samplingOf } from "../ports/sampling.js";
import type { Records } from "../ports/store.js";
import { eraseDue, noteCopy, recordKeeper } from "../records/copies.js";
import { type ErasableIndex, indexKeeper } from "../records/index-keeper.js";

export const REPLIES = "victor.replies";
/** One write in this many also looks at this many records, and removes those that have expired. */
const SWEEP = 50;
/** How far the clocks of two machines may differ. */
const SKEW_MS = 60_000;
/** An embedder reads only the start of a longer question, so two that end differently would look the same. */
const MAX_SIMILAR_CHARS = 500;

/** What is used of a `SearchIndex`. */
interface QuestionIndex extends ErasableIndex {
  readonly local: boolean;
  add(entries: { id: string; text: string; metadata: { after: string } }[]): Promise<void>;
  search(query: {
    text: string;
    k: number;
    mode: "vector";
    filter: { after: string };
    signal: AbortSignal;
  }): Promise<{ id: string; score: number }[]>;
}

/** Says how long `cached()` keeps an answer, who may get it, and which questions count as the same. */
export interface CacheOptions {
  /**
   * Names the group that shares answers, or makes that name from a run's `metadata`. By default only runs
   * with the same `owner` and equal `metadata` share them.
   */
  tenant?: string | ((metadata: never) => string);
  /** How long an answer is kept. The default is an hour. */
  ttlMs?: number;
  /**
   * An index from `openIndex()` that has an embedder. With one, a question that means the same counts as the
   * same.
   */
  index?: QuestionIndex;
  /**
   * With an `index`, the least cosine similarity at which two questions count as the same. The default is
   * 0.95.
   */
  minScore?: number;
}

type Kept = Pick<ModelReply, "parts" | "model"> & { expiresAt: number; owner?: string };

/**
 * Wraps a model so that a request that it has answered before is answered from the agent's store, at no cost.
 * Only whole answers that used no tool are kept, so the cache never skips or repeats a tool's effect.
 */
export function cached(model: Model, options: CacheOptions = {}): Model {
  checkOptions("cached()", options, ["tenant", "ttlMs", "index", "minScore"]);
  const { tenant, ttlMs = 3_600_000, index, minScore = 0.95 } = options;
  checkCounts(1, { ttlMs });
  // One that would last longer than it may was written while the clock was ahead.
  const isFresh = ({ expiresAt }: Kept) =>
    expiresAt > Date.now() && expiresAt <= Date.now() + ttlMs + SKEW_MS;
  let writes = 0;
  let sweptTo: string | undefined;

  function tenantOf({ metadata, owner }: ModelCall): unknown {
    const name = typeof tenant === "function" ? tenant(metadata as never) : tenant;
    if (tenant === undefined) return { metadata, owner };
    if (typeof name === "string" && name) return name;
    throw invalidArgument(
      "A cache's tenant must be text. Without one, users would get each other's answers.",
    );
  }

  async function sweep(records: Records): Promise<void> {
    const page = await records.list(REPLIES, { after: sweptTo, limit: 2 * SWEEP });
    sweptTo = page.length < 2 * SWEEP ? undefined : page.at(-1)?.[0];
    const expired = page.flatMap(([key, kept]) =>
      (kept as unknown as Kept).expiresAt < Date.now() ? key : [],
    );
    await records.write(
      REPLIES,
      expired.map((key) => [key, undefined]),
    );
    await index?.remove(expired);
  }

  return wrapModel(model, async (request, call) => {
    const { records, store, thread, owner, signal } = call;
    const asked = questionOf(request);
    if (!records || !store || !thread || !asked || call.localOnly) return attempt(model, request, call);
    if (index) await eraseDue(store, indexKeeper(index));

    // The limit on output is left out: a budget changes it, and only answers that ended by themselves are kept.
    const { system, tools, output, thinking } = request;
    const { temperature, ...sampling } = samplingOf(request);
    const after = await digestOf([
      tenantOf(call),
      nameOf(model),
      system,
      tools,
      output,
      temperature,
      thinking,
      ...Object.entries(sampling),
      request.messages.slice(0, -1),
    ]);
    const key = await digestOf([after, asked]);
    const text =
      index && asked.every(({ type }) => type === "text") && textOf(asked).length <= MAX_SIMILAR_CHARS
        ? textOf(asked)
        : "";
    const read = async (id: string) => {
      const kept = (await records.get(REPLIES, id)) as Kept | undefined;
      return kept && isFresh(kept) ? kept : undefined;
    };

    let kept = await read(key);
    const similar =
      !kept && text ? await index?.search({ text, k: 3, mode: "vector", filter: { after }, signal }) : [];
    for (const { id, score } of similar ?? []) if (score >= minScore) kept ??= await read(id);
    if (kept)
      return {
        parts: kept.parts,
        finish: "stop",
        model: `cache:${kept.model}`,
        usage: { inputTokens: 0, outputTokens: 0, cost: 0 },
      };

    const reply = await attempt(model, request, call);
    if (reply.finish !== "stop" || callsOf(reply.parts).length) return reply;
    call.onAccepted?.(async (answer) => {
      // What middleware changed may have been a secret, or may fit only this thread.
      if (answer !== textOf(reply.parts)) return;
      const parts = [{ type: "text", text: answer }];
      await noteCopy(store, thread, recordKeeper(records, REPLIES), key);
      if (index && text) await noteCopy(store, thread, indexKeeper(index), key);
      await records.write(REPLIES, [
        [key, { parts, model: reply.model, owner, expiresAt: Date.now() + ttlMs } as Json],
      ]);
      if (text) await index?.add([{ id: key, text, metadata: { after } }]);
      if (writes++ % SWEEP === 0) await sweep(records);
    });
    return reply;
  });
}

/** The message that opens a turn, if the request ends in it. Advice that follows a tool's result is none. */
function questionOf({ messages }: ModelRequest) {
  const before = messages.findLast(({ role }) => role !== "user");
  const last = messages.at(-1);
  return last?.role === "user" && before?.role !== "tool" ? last.parts : undefined;
}
