import { digestOf } from "../../digest.js";
import { VictorError } from "../../errors.js";
import { journalOf } from "../../journal/access.js";
import type { Message } from "../../ports/message.js";
import type { Model } from "../../ports/model.js";
import type { Entry } from "../../ports/store.js";
import type { Agent } from "../agent.js";
import { nameOf } from "../attempt.js";
import type { TurnContext } from "../middleware.js";
import { clip } from "./prune.js";
import { textIn, tokensIn } from "./size.js";

const INSTRUCTION =
  "Write short notes on the conversation above, for someone who must carry it on. Keep what the user " +
  "wants, what was done, and the names, paths and numbers that were found.";

const THINKING_TOKENS = 16_000;
/** A request for a summary is cut to fit already. An agent with a `compact` hook gets no default compaction. */
const NO_COMPACTION = { compact: async () => {} };

interface Writing {
  agents: typeof Agent;
  model: Model;
  window: number;
  /** How many tokens the notes may have. */
  room: number;
}

/**
 * Notes on `messages` of at most `room` tokens, written in requests that fit in `window`. A history longer
 * than that is read in pieces, each with the notes so far. Each request is a child run, so it is stored,
 * retried and counted like any other.
 */
export async function summarise(
  messages: readonly Message[],
  writing: Writing,
  parent: TurnContext,
): Promise<string> {
  const { window, room } = writing;
  const pieceSize = window / 2;
  const pieces = [{ text: "", size: 0 }];
  for (const { role, parts } of messages) {
    for (const part of parts) {
      if (part.type === "thinking") continue;
      const line = `${role}: ${clip(textIn(part), role === "tool" ? pieceSize / 8 : pieceSize / 2)}\n`;
      const [piece, size] = [pieces.at(-1), tokensIn(line)];
      if (piece && piece.size + size <= pieceSize)
        Object.assign(piece, { text: piece.text + line, size: piece.size + size });
      else pieces.push({ text: line, size });
    }
  }

  // One request may need two compactions, and a resume finds each by its key.
  const name = await digestOf([room, pieces[0]?.text]);
  let notes = "";
  for (const [index, { text }] of pieces.entries()) {
    const earlier = notes && `Notes on what came before:\n${notes}\n\n`;
    const prompt = `${earlier}${text}\n${INSTRUCTION}`;
    notes = clip(await notesOn(prompt, `${name}.${index}`, writing, parent), room);
  }
  return notes;
}

/**
 * A model that thinks may use up the limit before it writes a word. So one on the user's own hardware is told
 * not to think, and any that leaves the notes empty is asked once more, with room for its thoughts.
 */
async function notesOn(
  prompt: string,
  key: string,
  { agents, model, window, room }: Writing,
  parent: TurnContext,
) {
  // The results of child runs are stored, so a resume after a failure needs new keys to ask again.
  const failures = failuresIn(journalOf(parent).entries(""));
  const thinking = model.cache === "kv" ? false : undefined;
  const limits = [room, room + Math.min(window / 4, THINKING_TOKENS)];

  for (const [index, limit] of limits.entries()) {
    const writer = new agents({
      model,
      maxOutputTokens: Math.ceil(limit),
      temperature: 0,
      thinking,
      use: [NO_COMPACTION],
    });
    const { status, reason, text } = await writer.run(prompt, {
      parent,
      key: index || failures ? `${key}.${failures}.${index}` : key,
    });
    // Notes that ran into their limit are still notes. A budget or a policy stops the run that asked for them.
    if (status !== "done" && reason !== "length") parent.stop(reason ?? "aborted");
    if (text.trim()) return text;
  }
  throw new VictorError(
    "empty_reply",
    `${nameOf(model)} wrote no summary within ${Math.ceil(limits.at(-1) as number)} tokens, so the conversation was not shortened. Give fitContext a \`model\` that thinks less.`,
  );
}

const failuresIn = (entries: readonly Entry[]) =>
  entries.filter(
    ({ type, scope, data }) =>
      type === "run.end" && !scope && (data as { error?: { code: string } }).error?.code === "empty_reply",
  ).length;
