import {
  type EraseOptions,
  eraseOwner,
  purgeThreads,
  threadsOf,
} from "../../../../src/core/erasure/erase.js";
import { threadNotFound } from "../../../../src/core/journal/root-run.js";
import type { Store, ThreadInfo } from "../../../../src/core/ports/store.js";
import { modelsUsed, withThreads } from "../data.js";
import { usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { progressBar } from "../progress.js";
import { eraseOnServers } from "../server-checkpoints.js";
import { note, print, printJson } from "../terminal.js";
import { printThreads } from "./sessions.js";

/** There is no "m", which could be minutes or months. */
const UNITS = [
  [/^(?:s|secs?|seconds?)$/, 1000],
  [/^(?:mins?|minutes?)$/, 60_000],
  [/^(?:h|hrs?|hours?)$/, 3_600_000],
  [/^(?:d|days?)$/, 86_400_000],
  [/^(?:w|weeks?)$/, 7 * 86_400_000],
] as const;

export const remove: Command = {
  summary: "Delete a thread for good",
  operands: ["<thread>"],
  flags: ["db"],
  run: ([thread = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      if (!(await store.read(thread, { to: 1 })).length) throw threadNotFound(thread);
      const used = await modelsUsed(flags, thread);
      await store.delete(thread);
      note(`Deleted ${thread}.`);
      await eraseOnServers(store, used);
    }),
};

export const erase: Command = {
  summary: "Delete every thread and memory of one owner for good",
  operands: ["<owner>"],
  flags: ["dry-run", "db", "json"],
  run: ([owner = ""], flags) =>
    withThreads(flags, "existing", async (store) =>
      flags["dry-run"]
        ? preview(store, await threadsOf(store, owner), flags)
        : deleteMany(store, flags, (options) => eraseOwner(store, owner, options)),
    ),
};

export const purge: Command = {
  summary: "Delete the threads that have been idle for a time, paused ones too",
  operands: [],
  flags: ["older-than", "owner", "dry-run", "db", "json"],
  run(_, flags) {
    const [{ owner }, olderThanMs] = [flags, ageOf(flags["older-than"])];
    return withThreads(flags, "existing", async (store) => {
      if (!flags["dry-run"])
        return deleteMany(store, flags, (options) =>
          purgeThreads(store, { ...options, olderThanMs, ...(owner && { owner }) }),
        );
      const threads = await (owner ? threadsOf(store, owner) : store.list());
      const cutoff = Date.now() - olderThanMs;
      return preview(
        store,
        threads.filter(({ updatedAt }) => updatedAt <= cutoff),
        flags,
      );
    });
  },
};

function ageOf(text: string | undefined): number {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?) *([a-z]+)$/.exec(text?.trim().toLowerCase() ?? "") ?? [];
  const [, unitMs] = UNITS.find(([spelling]) => spelling.test(unit)) ?? [];
  if (unitMs) return Number(count) * unitMs;
  throw usageError(
    `Give --older-than as a number with s, min, h, d or w, such as 30d${text ? `, and not "${text}"` : ""}.`,
  );
}

const counted = ({ length }: readonly unknown[]) => `${length} ${length === 1 ? "thread" : "threads"}`;

async function preview(store: Store, threads: readonly ThreadInfo[], flags: Flags): Promise<void> {
  await printThreads(store, threads, flags);
  note(`Without --dry-run, this deletes ${counted(threads)}.`);
}

async function deleteMany(
  store: Store,
  flags: Flags,
  work: (options: EraseOptions) => Promise<{ threads: string[] }>,
): Promise<void> {
  const [used, bar] = [await modelsUsed(flags), progressBar()];
  const { threads } = await work({
    onProgress: ({ done, total }) => bar("Deleting", done, total, `${total}`),
  });
  for (const thread of threads) flags.json ? printJson({ thread, deleted: true }) : print(thread);
  note(`Deleted ${counted(threads)}.`);
  await eraseOnServers(store, used);
}
