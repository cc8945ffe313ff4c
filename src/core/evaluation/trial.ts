import { Agent, type AgentOptions } from "../agent/agent.js";
import { jsonSchema } from "../agent/json-schema.js";
import type { Middleware } from "../agent/middleware.js";
import { resultText } from "../agent/session.js";
import { tool } from "../agent/tool.js";
import { asVictorError, invalidArgument } from "../errors.js";
import { memoryStore } from "../journal/memory-store.js";
import { settle } from "../journal/scope.js";
import type { Json } from "../json.js";
import type { Model, Usage } from "../ports/model.js";
import type { Entry } from "../ports/store.js";
import { RECORDED_NOTES } from "../recalled.js";
import { stopwatch } from "../time.js";
import type { Case } from "./cases.js";
import { Playback, shownAgain } from "./recorded.js";
import type { Scorer } from "./scorers.js";
import { mean } from "./statistics/intervals.js";

/**
 * The settings of an agent under evaluation, such as its prompt, tools and middleware: all but its model and
 * store.
 */
export type Harness = Omit<AgentOptions<never, never>, "model" | "store">;

/** One run of one case. It has either a `score` or an `error`. */
export interface Trial {
  /** The id of the case. */
  case: string;
  /** The mean of `scores`. */
  score?: number;
  /** What each scorer gave, by its name. */
  scores?: Record<string, number>;
  /** The feedback of the scorers, joined. */
  feedback?: string;
  answer?: string;
  /** The tool calls that ran. */
  calls?: readonly { name: string; args: Json }[];
  /** For a saved case: how many calls had no recorded result, and so got an error. */
  unrecordedCalls?: number;
  /** The id of the thread that has its run, if `evaluate()` was given `runs`. */
  thread?: string;
  usage?: Usage;
  durationMs?: number;
  error?: { code: string; message: string };
}

/** Runs a case on a thread of its own, in memory. A failure of the model or of a scorer is an error, and never a score. */
export async function runTrial(
  model: Model,
  harness: Harness,
  item: Case,
  scorers: Readonly<Record<string, Scorer>>,
  signal?: AbortSignal,
  context?: unknown,
): Promise<{ trial: Trial; entries: Entry[] }> {
  const [store, thread, elapsed] = [memoryStore(), "trial", stopwatch()];
  const calls: Calls = new Map();
  const { recorded } = item;
  const playback =
    recorded &&
    new Playback([
      ...(recorded.results ?? []),
      ...(item.tools ?? []).map(({ name, result }) => ({ name, result: result as Json })),
    ]);
  try {
    // In a saved case a stub gives its result to the harness's own tool of that name.
    const isNew = ({ name }: { name: string }) =>
      !recorded || !harness.tools?.some((own) => own.name === name);
    const stubs = (item.tools ?? [])
      .filter(isNew)
      .map(({ name, description = "", parameters = { type: "object" }, result }) =>
        tool({ name, description, input: jsonSchema(parameters), execute: () => result }),
      );
    const agent = new Agent({
      ...(harness as Omit<AgentOptions, "model">),
      model,
      store,
      tools: [...(harness.tools ?? []), ...stubs] as never,
      use: [
        ...((harness.use ?? []) as never[]),
        watching(calls, playback),
        ...(recorded?.memories ? [recalling(recorded.memories)] : []),
      ],
    });
    const { attachments, output, history, owner, metadata, localOnly } = recorded ?? {};
    const result = await agent.run(attachments ? [...attachments, item.input] : item.input, {
      ...{ thread, signal, context, history, owner, metadata, localOnly },
      output: output && jsonSchema(output),
      isTrial: !!recorded,
    });
    signal?.throwIfAborted();
    const durationMs = elapsed();
    const attempt = {
      ...result,
      messages: (await agent.state(thread)).messages,
      calls: [...calls.values()],
      signal,
    };

    const scores: Record<string, number> = {};
    const remarks = playback?.missed.map((call) => `The case has no result for ${call}.`) ?? [];
    for (const [name, scorer] of Object.entries(scorers)) {
      const given = await scorer(attempt, item);
      const { score, feedback } =
        typeof given === "object" && given ? given : { score: given, feedback: undefined };
      scores[name] = typeof score === "boolean" ? Number(score) : score;
      if (!(typeof scores[name] === "number" && scores[name] >= 0 && scores[name] <= 1))
        throw invalidArgument(`The scorer "${name}" gave ${score}, and not 0 to 1.`);
      if (feedback) remarks.push(feedback);
    }
    const trial = {
      case: item.id,
      score: mean(Object.values(scores)),
      scores,
      feedback: remarks.join("\n"),
      answer: result.text,
      calls: calls.size ? attempt.calls : undefined,
      unrecordedCalls: playback?.missed.length || undefined,
      usage: result.usage,
      durationMs,
    };
    return { trial, entries: await store.read(thread) };
  } catch (error) {
    signal?.throwIfAborted();
    const { code, message } = asVictorError(error, "run_failed", "The trial");
    return { trial: { case: item.id, error: { code, message } }, entries: await store.read(thread) };
  }
}

type Calls = Map<string, { name: string; args: Json }>;

/** Notes the calls that run. With a `playback`, it answers them all, inside every other middleware. */
function watching(calls: Calls, playback: Playback | undefined): Middleware {
  return {
    ...(playback && { innermost: true, inherit: true }),
    async tool(call, _, next) {
      const { tool: own, args } = call;
      let shown: Json | undefined;
      const execute: typeof own.execute = (input, ctx) => {
        // A call that pauses starts again from its top.
        calls.set(ctx.callId, { name: own.name, args });
        if (!playback) return own.execute(input, ctx);
        const found = playback.find(own.name, args);
        shown = shownAgain(own, found);
        if (found.isError) throw new Error(resultText(found.result));
        return found.result;
      };
      const harmless = playback && ({ effects: ["read"], needsApproval: false } as const);
      const outcome = await next({ ...call, tool: { ...own, execute, ...harmless } });
      return shown === undefined ? outcome : { ...outcome, shown };
    },
  };
}

const recalling = (notes: string[]): Middleware => ({
  run(turn, next) {
    turn.locals.set(RECORDED_NOTES, notes);
    return next();
  },
});

export function checkSetup(cases: readonly Case[], scorers: Readonly<Record<string, Scorer>>): void {
  if (!cases?.length || new Set(cases.map(({ id }) => id)).size < cases.length)
    throw invalidArgument("Give one or more cases, each with an id of its own.");
  if (!Object.keys(scorers ?? {}).length) throw invalidArgument("Give one or more scorers, by name.");
}

/** Works through the items, so many at a time, and keeps their order. A failure starts no more. */
export async function inPool<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  let next = 0;
  const worker = async () => {
    for (let index = next++; index < items.length; index = next++) {
      results[index] = await work(items[index] as Item).catch((error) => {
        next = items.length;
        throw error;
      });
    }
  };
  await settle(Array.from({ length: Math.min(limit, items.length) }, worker));
  return results;
}
