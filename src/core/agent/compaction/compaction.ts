import type { Message } from "../../ports/message.js";
import type { Model } from "../../ports/model.js";
import type { Agent } from "../agent.js";
import type { TurnContext } from "../middleware.js";
import { clipResults, prune } from "./prune.js";
import { sizeOf } from "./size.js";
import { summarise } from "./summary.js";

const NOTES_HEADING = "Notes on our conversation so far:\n";
/** Pruning costs no model call, so it may miss the goal by this much. */
const PRUNING_SLACK = 1.4;

export interface Goal {
  /** The tokens that the messages may have afterwards. */
  tokens: number;
  window: number;
  summariser: Model;
  agents: typeof Agent;
  /** Summarises even if pruning would be enough. */
  thorough?: boolean;
}

/** Shortens a prompt, stores the replacement and returns it. The thread keeps every message. */
export async function compact(turn: TurnContext, prompt: readonly Message[], goal: Goal): Promise<Message[]> {
  const start = startOfRecent(prompt, goal.tokens / 2);
  const recent = clipResults(prompt.slice(start), goal.tokens / 2);
  const old = prompt.slice(0, start);
  let messages = [...prune(old, recent), ...recent];

  if (old.length && (goal.thorough || sizeOf(messages) > goal.tokens * PRUNING_SLACK)) {
    const room = Math.min(goal.tokens / 3, 2000);
    const notes = await summarise(old, { ...goal, model: goal.summariser, room }, turn);
    const summary: Message = { role: "user", parts: [{ type: "text", text: NOTES_HEADING + notes }] };
    messages = [summary, ...taskOf(old, recent, goal.tokens), ...recent];
  }
  return turn.replacePrompt(messages);
}

/** Where the latest messages that fit in `tokens` begin. They hold at least one, and a result keeps its call. */
function startOfRecent(messages: readonly Message[], tokens: number): number {
  let start = messages.length;
  for (let index = start - 1, size = 0; index >= 0; index--) {
    const message = messages[index] as Message;
    size += sizeOf([message]);
    if (size > tokens && start < messages.length) break;
    if (message.role !== "tool") start = index;
  }
  return start;
}

/** What the user last asked stays in their own words, since a small model's notes may lose it. */
function taskOf(old: readonly Message[], recent: readonly Message[], room: number): Message[] {
  const asked = old.findLast(({ role }) => role === "user");
  const isNotes = asked?.parts[0]?.type === "text" && asked.parts[0].text.startsWith(NOTES_HEADING);
  return asked && !isNotes && sizeOf([asked]) <= room && !recent.some(({ role }) => role === "user")
    ? [asked]
    : [];
}
