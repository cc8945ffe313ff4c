import { nameOf } from "../agent/attempt.js";
import { untilAborted } from "../async.js";
import { getOrCreate } from "../get-or-create.js";
import type { Run, Scope } from "../journal/scope.js";
import type { Model } from "../ports/model.js";

interface Server {
  working: Set<Scope>;
  /** Each lets one waiting member in, the earliest first. */
  waiting: Map<Scope, () => void>;
}

/** By run, since a Worker may not wait on what another request began. */
const servers = /* @__PURE__ */ new WeakMap<Run, Map<string, Server>>();

/**
 * Runs a member's turn once its model has a free slot, and keeps that for the whole turn. Were it given up
 * between calls, another member would take it and displace this one's cache.
 */
export async function admitted<T>(
  scope: Scope,
  member: string,
  model: Model,
  declared: number | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const { working, waiting } = getOrCreate(
    getOrCreate(servers, scope.run, () => new Map<string, Server>()),
    nameOf(model),
    () => ({ working: new Set<Scope>(), waiting: new Map() }),
  );
  // A team inside a member's tool would wait for the slot that this member holds.
  for (let outer = scope.parent; outer; outer = outer.parent) if (working.has(outer)) return work();

  const limit = declared ?? model.slots ?? Infinity;
  try {
    if (working.size < limit) working.add(scope);
    else {
      scope.emit({ type: "throttle", member, limit });
      await untilAborted(new Promise<void>((admit) => waiting.set(scope, admit)), scope.signal);
    }
    return await work();
  } finally {
    waiting.delete(scope);
    const [next] = waiting;
    if (working.delete(scope) && next) {
      waiting.delete(next[0]);
      working.add(next[0]);
      next[1]();
    }
  }
}
