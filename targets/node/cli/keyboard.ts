import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import { onAbort } from "../../../src/core/async.js";
import { stop, stopSignal } from "./signals.js";
import { endLine } from "./terminal.js";

/** Lines that come closer together than this were pasted, and are one message. */
const PASTE_GAP_MS = 20;

let opened: NodeJS.ReadStream | undefined;

/** Where a person can answer, if anywhere. With stdin piped in, that is still the terminal. */
export function keyboard(): NodeJS.ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  try {
    opened ??= process.stdin.isTTY ? process.stdin : new ReadStream(openSync("/dev/tty", "r"));
  } catch {
    // The process has no terminal of its own.
  }
  return opened;
}

/** What the user types, or `undefined` after Ctrl-D or Ctrl-C. `history` gains the line. */
export function ask(
  input: NodeJS.ReadStream,
  prompt: string,
  history: string[] = [],
): Promise<string | undefined> {
  endLine();
  const reader = createInterface({ input, output: process.stderr, prompt, history });
  const lines: string[] = [];
  let pasteEnd: ReturnType<typeof setTimeout> | undefined;

  return new Promise((resolve) => {
    reader.on("line", (line) => {
      lines.push(line);
      clearTimeout(pasteEnd);
      pasteEnd = setTimeout(() => reader.close(), PASTE_GAP_MS);
    });
    reader.on("SIGINT", () => stop("SIGINT"));
    reader.on("close", () => {
      if (!lines.length || reader.line) process.stderr.write("\n");
      resolve(lines.length ? [...lines, reader.line].join("\n").trim() : undefined);
    });
    reader.prompt();
    reader.once(
      "close",
      onAbort(stopSignal(), () => reader.close()),
    );
  });
}
