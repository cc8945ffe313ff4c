// A fork from the inspector: a copy of a thread up to a model call or a graph's step, which goes on as a trial.
import { ulid } from "ulid";
import { nameOf } from "../agent/attempt.js";
import type { Middleware } from "../agent/middleware.js";
import { outputInstruction } from "../agent/output.js";
import { eventsByEntry } from "../agent/replay.js";
import type { InputData } from "../agent/session.js";
import { changeDetails, readDetails, titleOf } from "../agent/stored/details.js";
import { digestOf } from "../digest.js";
import { invalidArgument } from "../errors.js";
import type { CompiledGraph } from "../graph/compiled-graph.js";
import { createThread } from "../journal/create-thread.js";
import { FORMAT_VERSION } from "../journal/entry.js";
import { readEntries } from "../journal/lease.js";
import { endingOf } from "../journal/root-run.js";
import type { TrialData } from "../journal/trial.js";
import { servedIn } from "../journal/turns.js";
import { canonicalJson, type Json, type JsonObject, toJson } from "../json.js";
import type { Model } from "../ports/model.js";
import type { Entry, Store } from "../ports/store.js";
import { detailOf } from "./detail.js";

export interface ForkRequest {
  /** The position of the model call that is made again, or of the step after which the graph goes on. */
  position: number;
  model?: string;
  system?: string;
  /** Replaces the input of a subagent or member. That of the thread's own agent is given to the fork's run. */
  input?: string;
  /** For a step: the keys of the state that change. They go through the graph's reducers. */
  update?: JsonObject;
}

/** The ids of a thread's forks begin with this. They lack an owner's prefix, so no owner's list has them. */
export const forkPrefix = async (thread: string) =>
  `fork-${(await digestOf(thread)).replace(/\W/g, "").slice(0, 8)}-`;

/** Makes the fork, which has yet to be resumed, and returns its id. */
export async function forkThread(
  store: Store,
  thread: string,
  { position, model, system, input, update }: ForkRequest,
  { graph, context }: { graph?: CompiledGraph<object>; context?: unknown },
): Promise<string> {
  const entries = await readEntries(store, thread);
  const place = detailOf(entries, position);
  const trial: TrialData = { id: ulid(), from: { thread, position }, model };
  const entry = (type: string, data: object): Entry => ({
    v: FORMAT_VERSION,
    type,
    scope: "",
    at: Date.now(),
    data: data as Json,
  });
  let [kept, ending]: [Entry[], object] = [[], endingOf("forked")];

  if (place.type === "call") {
    if (update)
      throw invalidArgument('A fork from a model call takes no "update". Fork from a step of the graph.');
    const { path, prompt } = place;
    if (system !== undefined) trial.system = { text: system, path, replaces: prompt.system };
    // What middleware did about the call, and its retries, come after the agent's own last entry.
    const isOwn = ({ scope, type }: Entry) =>
      scope === path && /^(?:agent\.(?!stopped)|tool\.result)/.test(type);
    kept = entries.slice(0, entries.slice(0, position).findLastIndex(isOwn) + 1);
    if (path && input !== undefined) kept = withInput(kept, path, input);
  } else if (place.type === "step" && !place.path && graph) {
    if (system !== undefined)
      throw invalidArgument('A fork from a step takes no "system". Fork from a model call.');
    kept = await graph.entriesOfFork(thread, { step: place.step, update, context });
    ending = kept.pop()?.data as object;
  } else throw invalidArgument("A fork begins at a model call, or at a step of the thread's own graph.");

  const fork = (await forkPrefix(thread)) + ulid();
  const title = `Fork of ${(await titleOf(store, thread)) || thread}`.slice(0, 200);
  const settings = servedIn(thread, kept)?.settings ?? (await readDetails(store, thread)).settings;
  await createThread(store, fork, [...kept, entry("trial", trial), entry("run.end", ending)]);
  await changeDetails(store, fork, () => ({ title, settings: settings && { ...settings } }));
  return fork;
}

/** The entries up to the input of the agent at `path`, which has this text in place of its own. */
function withInput(entries: readonly Entry[], path: string, text: string): Entry[] {
  const at = entries.findLastIndex(({ scope, type }) => scope === path && type === "agent.input");
  const { parts, output } = (entries[at] as Entry).data as unknown as InputData;
  const own = [
    ...parts.filter(({ type }) => type !== "text"),
    { type: "text", text },
    ...(output ? [outputInstruction(output)] : []),
  ];
  return [
    ...entries.slice(0, at),
    { ...(entries[at] as Entry), data: toJson({ parts: own, output }, "input") as Json },
  ];
}

/** Gives every agent of a fork the model and the prompt that were chosen for it. */
export function variation({ system }: TrialData, model: Model | undefined): Middleware {
  return {
    inherit: true,
    innermost: true,
    model(request, turn, next) {
      const isReplaced =
        system && (turn.path === system.path || (!!request.system && request.system === system.replaces));
      const isOther = model && nameOf(model) !== nameOf(turn.model);
      return next(
        isReplaced ? { ...request, system: system.text || undefined } : request,
        isOther ? model : undefined,
      );
    },
  };
}

/** For each call that a fork has open, by its path: what the same call gave in the original. */
export function recordedResults(
  fork: readonly Entry[],
  original: readonly Entry[],
  since: number,
): Record<string, Json> {
  const results = new Map<string, Json>();
  const earlier = callsIn(original).filter(({ output }) => output !== undefined);
  for (const call of callsIn(fork).filter(({ hasEnded }) => !hasEnded)) {
    const same = earlier.filter(({ digest }) => digest === call.digest);
    const { output } = same.find(({ position }) => position >= since) ?? same.at(-1) ?? {};
    if (output !== undefined) results.set(call.path, output);
  }
  return Object.fromEntries(results);
}

function callsIn(entries: readonly Entry[]) {
  type Call = { path: string; digest: string; position: number; hasEnded?: boolean; output?: Json };
  const [calls, byId] = [[] as Call[], new Map<string, Call>()];
  for (const [position, events] of eventsByEntry({ path: "", entries }).entries()) {
    for (const event of events) {
      if (event.type === "tool_call") {
        calls.push({ path: event.callPath, digest: canonicalJson([event.name, event.args]), position });
        byId.set(`${event.path} ${event.id}`, calls.at(-1) as Call);
      } else if (event.type === "tool_result")
        Object.assign(byId.get(`${event.path} ${event.id}`) ?? {}, {
          hasEnded: true,
          output: event.isError ? undefined : event.output,
        });
    }
  }
  return calls;
}
