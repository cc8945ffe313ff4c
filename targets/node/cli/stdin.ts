import { createInterface } from "node:readline";
import { addAbortSignal } from "node:stream";
import { onAbort } from "../../../src/core/async.js";
import { usageError } from "./exit.js";
import { stopSignal } from "./signals.js";
import { note } from "./terminal.js";
import { textOf } from "./text-file.js";

const QUIET_WAIT_MS = 2000;
const WAITING = "Waiting for the piped input to end. If none is coming, close stdin or add < /dev/null.";
const MAX_PROMPT_MB = 4;

/** All of stdin, as text, however long it takes. A parent process may leave stdin open unawares, so a wait is announced. */
export async function readStdin(maxMegabytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  const timer = setTimeout(() => process.stdin.isTTY || note(WAITING, "dim"), QUIET_WAIT_MS);
  try {
    for await (const chunk of addAbortSignal(stopSignal(), process.stdin)) {
      size += chunk.length;
      if (size > maxMegabytes * 1e6)
        throw usageError(`The piped input is over ${maxMegabytes} MB. Name a file instead.`);
      chunks.push(chunk);
    }
  } finally {
    clearTimeout(timer);
  }
  return textOf(Buffer.concat(chunks), "The piped input");
}

/** Each line of stdin as it comes, for a program that waits for one answer before it writes the next. */
export async function* stdinLines(): AsyncGenerator<string> {
  // Latin-1 gives one character for each byte, so the line's own bytes can be decoded.
  const input = process.stdin.setEncoding("latin1");
  for await (const line of createInterface({ input, signal: stopSignal() })) {
    // UTF-16 has a NUL beside each line ending, and cannot be split before it is decoded.
    if (line.includes("\0")) throw usageError("The piped lines are binary or UTF-16. Pipe in UTF-8 text.");
    yield textOf(Buffer.from(line, "latin1"), "The piped input");
  }
}

/** The words of the command line, followed by whatever is piped in. The word "-" reads a terminal too. */
export async function promptFrom(words: readonly string[], command = "victor run"): Promise<string> {
  const typed = words
    .filter((word) => word !== "-")
    .join(" ")
    .trim();
  const reads = words.includes("-") || !process.stdin.isTTY;
  const piped = reads ? (await readStdin(MAX_PROMPT_MB)).replaceAll("\r\n", "\n").trimEnd() : "";
  const prompt = [typed, piped].filter(Boolean).join("\n\n");
  if (!prompt) throw usageError(`There is no prompt. Try: ${command} "What is in this folder?"`);
  return prompt;
}

/** For a command that serves a client on stdio: until that client leaves, or the command is asked to stop. */
export function untilInputEnds(): Promise<void> {
  return new Promise((resolve) => {
    process.stdin.once("close", resolve).once("end", resolve);
    onAbort(stopSignal(), resolve);
  });
}
