import { once } from "node:events";
import { addAbortSignal } from "node:stream";
import { onAbort, sleep } from "../../../src/core/async.js";
import { usageError } from "./exit.js";
import { stopSignal } from "./signals.js";
import { note } from "./terminal.js";

const FIRST_BYTE_MS = 2000;
const MAX_PROMPT_MB = 4;

/** All of stdin, as text. */
export async function readStdin(maxMegabytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(stopSignal(), process.stdin)) {
    size += chunk.length;
    if (size > maxMegabytes * 1e6)
      throw usageError(`The piped input is over ${maxMegabytes} MB. Name a file instead.`);
    if (chunk.includes(0)) throw usageError("The piped input is binary or UTF-16. Pipe in UTF-8 text.");
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** The words of the command line, followed by whatever is piped in. The word "-" waits for that. */
export async function promptFrom(words: readonly string[], command = "victor run"): Promise<string> {
  const typed = words
    .filter((word) => word !== "-")
    .join(" ")
    .trim();
  const reads = words.includes("-") || (!process.stdin.isTTY && (!typed || (await hasInput())));
  const piped = reads ? (await readStdin(MAX_PROMPT_MB)).replaceAll("\r\n", "\n").trimEnd() : "";
  const prompt = [typed, piped].filter(Boolean).join("\n\n");
  if (!prompt) throw usageError(`There is no prompt. Try: ${command} "What is in this folder?"`);
  return prompt;
}

/** A parent process often leaves stdin open and never writes to it. */
async function hasInput(): Promise<boolean> {
  const silence = sleep(FIRST_BYTE_MS, stopSignal()).then(() => false);
  const speaks = await Promise.race([once(process.stdin, "readable").then(() => true), silence]);
  if (!speaks) note(`Nothing came on stdin in ${FIRST_BYTE_MS / 1000} s. To wait for it, add "-".`, "dim");
  return speaks;
}

/** For a command that serves a client on stdio: until that client leaves, or the command is asked to stop. */
export function untilInputEnds(): Promise<void> {
  return new Promise((resolve) => {
    process.stdin.once("close", resolve).once("end", resolve);
    onAbort(stopSignal(), resolve);
  });
}
