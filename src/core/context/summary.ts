import { Agent } from "../agent/agent.js";
import type { RunContext } from "../journal/context.js";
import { Halt } from "../journal/scope.js";
import type { Message } from "../ports/message.js";
import type { Model } from "../ports/model.js";
import { clip } from "./prune.js";
import { textIn, tokensIn } from "./size.js";

const INSTRUCTION =
  "Write short notes on the conversation above, for someone who must carry it on. Keep what the user " +
  "wants, what was done, and the names, paths and numbers that were found.";

/**
 * Notes on `messages` of at most `room` tokens, written in requests that fit in `window`. A history longer
 * than that is read in pieces, each with the notes so far. Each request is a child run, so it is stored,
 * retried and counted like any other.
 */
export async function summarise(
  messages: readonly Message[],
  { model, window, room }: { model: Model; window: number; room: number },
  parent: RunContext,
): Promise<string> {
  const writer = new Agent({ model, maxOutputTokens: Math.ceil(room), temperature: 0 });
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

  let notes = "";
  for (const [index, { text }] of pieces.entries()) {
    const earlier = notes && `Notes on what came before:\n${notes}\n\n`;
    const {
      status,
      reason,
      text: written,
    } = await writer.run(`${earlier}${text}\n${INSTRUCTION}`, { parent, key: `${index}` });
    // Notes that ran into their limit are still notes. A budget or a policy stops the run that asked for them.
    if (status !== "done" && reason !== "length") throw new Halt(reason ?? "aborted");
    notes = clip(written, room) || notes;
  }
  return notes;
}
