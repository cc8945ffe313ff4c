// What a thread has done so far: its changes, its cost and its turns.

import { ulid } from "ulid";
import { messageOf } from "../../../../src/core/errors.js";
import { getOrCreate } from "../../../../src/core/get-or-create.js";
import { createThread } from "../../../../src/core/journal/create-thread.js";
import { turnsOf } from "../../../../src/core/journal/turns.js";
import type { UserPart } from "../../../../src/core/ports/message.js";
import { type ModelReply, sumUsage, type Usage } from "../../../../src/core/ports/model.js";
import type { Entry, Store } from "../../../../src/core/ports/store.js";
import { contentAt, diffOf } from "../../../../src/tools/files/change.js";
import { type FilesEntry, type Reversal, reversed } from "../../../../src/tools/files/history.js";
import { latestChangedTurn } from "../../../../src/tools/files/undo-turns.js";
import { undoTurn } from "../../../../src/tools/index.js";
import { localFiles } from "../../files.js";
import { usageError } from "../exit.js";

const dataOf = <Data>(entries: readonly Entry[], wanted: string) =>
  entries.flatMap(({ type, data }) => (type === wanted ? [data as Data] : []));

/** How each file that the thread has changed differs from what it was before. */
export async function diffSince(entries: readonly Entry[]): Promise<string> {
  const [files, records] = [localFiles("."), dataOf<FilesEntry>(entries, "files")];
  const byPath = new Map<string, Reversal[]>();
  for (const reversal of records.flatMap(({ changed = [] }) => changed))
    getOrCreate(byPath, reversal.path, () => []).push(reversal);
  const unknown = new Set(records.flatMap(({ touched = [] }) => touched));
  let diff = "";
  for (const [path, reversals] of byPath) {
    const now = await contentAt(files, path);
    const earlier = await reversed(now, reversals);
    if (!earlier) unknown.add(path);
    else if (earlier.content !== now) diff += diffOf({ path, before: earlier.content, after: now });
  }
  const others = unknown.size
    ? `A command or a person also changed these, so see git diff: ${[...unknown].join(", ")}`
    : "";
  return (diff + others).trimEnd() || "This thread has changed no file.";
}

export function costOf(entries: readonly Entry[]): string {
  const byModel = new Map<string, Usage[]>();
  for (const { model = "", usage } of dataOf<ModelReply>(entries, "agent.reply"))
    getOrCreate(byModel, model, () => []).push(usage);
  const lineOf = (name: string, usages: Usage[]) => {
    const { inputTokens, outputTokens, cachedTokens = 0, cost } = sumUsage(usages);
    const price = cost === undefined ? "no price is known" : `$${cost.toFixed(4)}`;
    return `${name}: ${inputTokens} tokens in (${cachedTokens} cached), ${outputTokens} out, ${price}`;
  };
  const total = byModel.size > 1 ? [lineOf("In all", [...byModel.values()].flat())] : [];
  return (
    [...[...byModel].map((own) => lineOf(...own)), ...total].join("\n") || "This thread has asked no model."
  );
}

/** What the user typed at the start of each turn, and where the turn begins. An undo is a turn too, and is left out. */
export function messagesIn(entries: readonly Entry[]): { text: string; from: number }[] {
  return turnsOf({ path: "", entries }).flatMap(({ from, to }) => {
    const own = entries.slice(from, to).filter(({ scope }) => !scope);
    const [part] = dataOf<{ parts: UserPart[] }>(own, "agent.input")[0]?.parts ?? [];
    return part?.type === "text" && !dataOf(own, "files").length ? { text: part.text, from } : [];
  });
}

/** Undoes the file changes from position `from` on, and returns a new thread that ends there, with the paths. */
export async function rewind(store: Store, thread: string, from: number) {
  const restored = new Set<string>();
  for (;;) {
    const entries = await store.read(thread);
    const { changes, untold = [] } = latestChangedTurn(entries) ?? {};
    const positions = [...(changes?.keys() ?? []), ...untold.map(({ position }) => position)];
    if (!positions.some((position) => position >= from)) {
      const copy = from ? await createThread(store, ulid(), entries.slice(0, from)) : ulid();
      const left = dataOf<FilesEntry>(entries.slice(from), "files").flatMap(({ touched = [] }) => touched);
      return { thread: copy, restored: [...restored], left: [...new Set(left)] };
    }
    const paths = await undoTurn(store, thread, localFiles(".")).catch((error) => {
      const problem = messageOf(error).replace(/Nothing was undone\.(.*)/, (_, advice) =>
        advice ? "Rewind again to go on without that." : "",
      );
      throw usageError(
        `${restored.size ? `Restored ${[...restored].join(", ")}, and then stopped. ` : ""}${problem}`.trim(),
      );
    });
    for (const path of paths) restored.add(path);
  }
}
