// Where the embedded model's checkpoints are. Deleting a thread needs this without the model.
import { createHash } from "node:crypto";
import { readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Store } from "../../../src/core/ports/store.js";
import { victorHome } from "../home.js";

/** The digests of a model and a conversation, and then a size or, while it is written, a process's id. */
const NAME = /^[\da-f]{16}-([\da-f]{16})(?:-\d+\.kv|\.kv\.\d+)$/;

export const digest = (value: unknown) =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

export function checkpointFolder(): string {
  return resolve(process.env.VICTOR_CACHE || join(victorHome(), "cache"));
}

/** `id` is the digest of the file's conversation. A folder that cannot be listed has none. */
export async function checkpointsIn(folder: string): Promise<{ id: string; path: string }[]> {
  return (await readdir(folder).catch(() => [])).flatMap((name) => {
    const id = NAME.exec(name)?.[1];
    return id ? { id, path: join(folder, name) } : [];
  });
}

/** Removes the files that any model made of these conversations. */
export async function removeCheckpoints(folder: string, ids: readonly string[]): Promise<void> {
  for (const { id, path } of await checkpointsIn(folder))
    if (ids.includes(id)) await rm(path, { force: true });
}

/** Removes the files of a thread, its subagents and its team members. Their names follow from its entries alone. */
export async function removeCheckpointsOf(thread: string, store: Store): Promise<void> {
  let folder: string;
  try {
    folder = checkpointFolder();
  } catch {
    return; // an account with no home folder has saved none
  }
  if (!(await checkpointsIn(folder)).length) return;
  const scopes = new Set(["", ...(await store.read(thread)).map(({ scope }) => scope)]);
  const paths = new Set([...scopes].flatMap(conversationPaths));
  await removeCheckpoints(
    folder,
    [...paths].map((path) => digest(thread + path)),
  );
}

/** A member has one conversation for all its visits, named after its team's scope, which is one of those above it. */
function conversationPaths(scope: string): string[] {
  const names = scope.split("/");
  const ofMembers = names.flatMap((name, depth) => {
    if (!name.startsWith("member:")) return [];
    const member = name.replace(/%(?:25|2F|23)/g, decodeURIComponent);
    return names.slice(0, depth).map((_, index) => [...names.slice(0, index + 1), member].join("/"));
  });
  return [scope, ...ofMembers];
}
