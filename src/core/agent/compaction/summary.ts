import { digestOf } from "../../digest.js";
import { VictorError } from "../../errors.js";
import { runChild } from "../../journal/child-run.js";
import { type RunContext, scopeOf } from "../../journal/context.js";
import { dataOf } from "../../journal/entry.js";
import { Halt } from "../../journal/scope.js";
import { type Ending, latestTurnOf } from "../../journal/turns.js";
import type { Message } from "../../ports/message.js";
import type { Model } from "../../ports/model.js";
import type { Entry } from "../../ports/store.js";
import { nameOf } from "../attempt.js";
import { agentProgram } from "../program.js";
import { settingsOf } from "../settings.js";
import { Steering } from "../steering.js";
import { clip } from "./prune.js";
import { textIn, tokensIn } from "./size.js";

const INSTRUCTION =
  "Write short notes on the conversation above, for someone who must carry it on. Keep what the user " +
  "wants, what was done, and the names, paths and numbers that were found.";

const THINKING_TOKENS = 16_000;

interface Writing {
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
  { model, window, room }: Writing,
  parent: RunContext,
): Promise<string> {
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
    notes = clip(await notesOn(prompt, `${name}.${index}`, { model, window, room }, parent), room);
  }
  return notes;
}

/**
 * A model that thinks may use up the limit before it writes a word. So one on the user's own hardware is told
 * not to think, and any that leaves the notes empty is asked once more, with room for its thoughts.
 */
async function notesOn(prompt: string, key: string, { model, window, room }: Writing, parent: RunContext) {
  // The results of child runs are stored, so a resume after a failure needs new keys to ask again.
  const failures = failuresIn(scopeOf(parent).run.journal.under(""));
  const thinking = model.cache === "kv" ? false : undefined;
  const limits = [room, room + Math.min(window / 4, THINKING_TOKENS)];

  for (const [index, limit] of limits.entries()) {
    const settings = settingsOf({ model, maxOutputTokens: Math.ceil(limit), temperature: 0, thinking });
    const writing = agentProgram(settings, new Steering(), [{ type: "text", text: prompt }], undefined);
    const { status, reason, text } = await runChild(scopeOf(parent), writing, {
      key: index || failures ? `${key}.${failures}.${index}` : key,
    });
    // Notes that ran into their limit are still notes. A budget or a policy stops the run that asked for them.
    if (status !== "done" && reason !== "length") throw new Halt(reason ?? "aborted");
    if (text.trim()) return text;
  }
  throw new VictorError(
    "empty_reply",
    `${nameOf(model)} wrote no summary within ${Math.ceil(limits.at(-1) as number)} tokens, so the conversation was not shortened. Give fitContext a \`model\` that thinks less.`,
  );
}

const failuresIn = (entries: readonly Entry[]) =>
  dataOf<Ending>(latestTurnOf({ path: "", entries }), "run.end").filter(
    ({ error }) => error?.code === "empty_reply",
  ).length;
