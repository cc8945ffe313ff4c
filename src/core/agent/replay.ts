import type { Progress } from "../journal/events.js";
import { type Json, tryParseJson } from "../json.js";
import { callsOf, type Part, type ToolCallPart, textOf } from "../ports/message.js";
import type { ModelReply } from "../ports/model.js";
import type { Entry } from "../ports/store.js";

/** An event of the past. `input` and `run_end` have no counterpart in a stream, whose caller knows them. */
export type PastEvent = { at: number } & (
  | Progress
  | { type: "input"; text: string }
  | { type: "run_end"; status: string; reason?: string; error?: { message: string } }
);

/** An agent's thread as the events that showed it, so that what draws a run can also restore one. */
export function replay(entries: readonly Entry[]): PastEvent[] {
  let calls: ToolCallPart[] = [];
  function eventsOf({ type, data }: Entry): object[] {
    if (type === "run.end") return [{ ...(data as object), type: "run_end", pending: undefined }];
    if (type === "agent.input") {
      const { parts, correction } = data as unknown as { parts: Part[]; correction?: boolean };
      return correction ? [] : [{ type: "input", text: textOf(parts) }];
    }
    if (type === "tool.result") {
      const { call, shown, ...result } = data as { call: number; shown?: Json };
      return [
        {
          type: "tool_result",
          id: calls[call]?.id,
          name: calls[call]?.name,
          output: null,
          isError: false,
          durationMs: 0,
          ...result,
        },
      ];
    }
    if (type !== "agent.reply") return [];
    const {
      parts,
      usage,
      model,
      firstTokenMs,
      durationMs = 0,
    } = data as unknown as ModelReply & { firstTokenMs?: number; durationMs?: number };
    const said = [
      ["thinking", textOf(parts, "thinking")],
      ["content", textOf(parts)],
    ].filter(([, text]) => text);
    calls = callsOf(parts);
    return [
      ...said.map(([kind, text]) => ({ type: kind, text, attempt: 1 })),
      { type: "usage", usage, model, firstTokenMs, durationMs },
      ...calls.map(({ id, name, arguments: text }) => ({
        type: "tool_call",
        id,
        name,
        args: tryParseJson(text) ?? text,
      })),
    ];
  }
  return entries.flatMap((entry) =>
    entry.scope ? [] : eventsOf(entry).map((event) => ({ ...event, at: entry.at }) as PastEvent),
  );
}

/** What a list calls a thread: the start of its first input. The first few entries are enough. */
export function titleOf(entries: readonly Entry[]): string {
  const [first] = replay(entries).flatMap((event) => (event.type === "input" ? event.text : []));
  return Array.from(first?.slice(0, 400).replace(/\s+/g, " ").trim() ?? "")
    .slice(0, 80)
    .join("");
}

export const TITLE_ENTRIES = { to: 6 };
