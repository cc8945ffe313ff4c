import * as v from "valibot";
import { Session } from "../agent/session.js";
import { getOrCreate } from "../get-or-create.js";
import { stateAfter, stepsOf } from "../graph/steps.js";
import type { EntryType } from "../journal/entry.js";
import { getOwn } from "../json.js";
import type { Entry } from "../ports/store.js";

/** Only what readers rely on. Later versions may add fields, and kinds of part. */
function shapes(): Partial<Record<EntryType, v.GenericSchema>> {
  const [text, count] = [v.string(), v.pipe(v.number(), v.integer(), v.minValue(0))];
  const parts = v.array(
    v.variant("type", [
      v.object({ type: v.picklist(["text", "thinking"]), text }),
      v.object({ type: v.literal("tool_call"), id: text, name: text, arguments: text }),
      v.object({ type: v.pipe(text, v.notValues(["text", "thinking", "tool_call"])) }),
    ]),
  );
  const ofCall = v.object({ call: count });
  const question = v.object({ id: text });
  return {
    "run.start": v.object({ kind: text, owner: v.optional(text) }),
    "run.end": v.object({
      status: v.picklist(["paused", "done", "stopped", "failed"]),
      pending: v.optional(v.array(text)),
    }),
    interrupt: question,
    answer: question,
    retry: v.object({ attempt: count, delayMs: v.number(), code: text, message: text }),
    trial: v.object({ id: text }),
    schedule: v.object({ key: text, at: v.pipe(v.number(), v.integer()) }),
    "agent.setup": v.object({ tools: v.array(v.object({ name: text })) }),
    "agent.input": v.object({ parts }),
    "agent.reply": v.object({ parts, usage: v.object({}) }),
    "agent.compaction": v.object({ messages: v.array(v.object({ role: text, parts })) }),
    "agent.history": v.object({ messages: v.array(v.object({ role: text, parts })) }),
    "agent.rewind": v.object({ turn: count }),
    "agent.stopped": v.object({ text, thinking: text }),
    "tool.start": ofCall,
    "tool.pause": ofCall,
    "tool.result": ofCall,
    "graph.step": v.object({
      ran: v.array(text),
      changes: v.array(v.tuple([v.picklist(["set", "append"]), v.array(text), v.unknown()])),
      next: v.array(v.object({ node: text })),
    }),
  };
}

/** What would keep these entries from being read as a thread, if anything. `lineOf` gives an entry's line by its position. */
export function damageIn(
  entries: readonly Entry[],
  lineOf: (position: number) => number,
): string | undefined {
  const [known, sessions] = [shapes(), new Map<string, Session>()];
  for (const [position, entry] of entries.entries()) {
    const shape = getOwn(known as Record<string, v.GenericSchema>, entry.type);
    const [issue] = (shape && v.safeParse(shape, entry.data, { abortEarly: true }).issues) || [];
    if (issue) return `line ${lineOf(position)} has a wrong "${v.getDotPath(issue) ?? "data"}"`;
    try {
      getOrCreate(sessions, entry.scope, () => new Session({ path: entry.scope, entries: [] })).apply(entry);
    } catch {
      return `line ${lineOf(position)} is about a call that was never made`;
    }
  }
  try {
    stateAfter(stepsOf({ path: "", entries }));
  } catch {
    return "a step adds to a value that no step before it set";
  }
}
