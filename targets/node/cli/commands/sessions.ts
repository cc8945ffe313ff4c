import { existsSync, fstatSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { replayThread } from "../../../../src/core/agent/replay.js";
import { titleOf } from "../../../../src/core/agent/stored/details.js";
import type { Store, ThreadInfo } from "../../../../src/core/ports/store.js";
import { exportThread, importThread } from "../../../../src/core/transfer/transfer.js";
import { ThreadFollower } from "../../../../src/core/view/fold.js";
import { promptOf } from "../../../../src/core/view/prompts.js";
import type { ViewChange } from "../../../../src/core/view/view.js";
import { showPrompt } from "../approvals.js";
import { withThreads } from "../data.js";
import { usageError } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { readStdin } from "../stdin.js";
import { note, oneLine, print, printJson, printTable, write } from "../terminal.js";
import { readText } from "../text-file.js";
import { readThread } from "../thread.js";
import { callLineOf } from "../transcript.js";

const MAX_PIPED_EXPORT_MB = 500;

export const list: Command = {
  summary: "List this project's threads, the latest first",
  operands: [],
  flags: ["db", "json"],
  run: (_, flags) =>
    withThreads(flags, "existing", async (store) => {
      const threads = await store.list();
      await printThreads(store, threads, flags);
      if (!threads.length && !flags.json) note("There are no threads here yet.");
    }),
};

export async function printThreads(
  store: Store,
  threads: readonly ThreadInfo[],
  flags: Flags,
): Promise<void> {
  const rows: string[][] = [];
  for (const info of threads) {
    const title = oneLine(await titleOf(store, info.thread), 50);
    const localTime = new Date(info.updatedAt).toLocaleString("sv").slice(0, -3); // Sweden writes ISO dates
    if (flags.json) printJson({ ...info, title });
    else rows.push([info.thread, info.status, localTime, title]);
  }
  if (rows.length) printTable([["THREAD", "STATUS", "UPDATED", "PROMPT"], ...rows]);
}

export const show: Command = {
  summary: "Print a thread's messages, and what it waits for",
  operands: ["<thread>"],
  flags: ["db", "json"],
  run: ([thread = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      if (flags.json) return printJson(await readThread(store, thread));
      const follower = new ThreadFollower();
      for (const event of await replayThread(store, thread)) follower.push(event).forEach(printChange);
      const { status, reason, error, interrupts } = follower.view;
      print(`Status: ${[status, reason, error?.message].filter(Boolean).join(", ")}`, "dim");
      for (const interrupt of interrupts) showPrompt(promptOf(interrupt), print);
    }),
};

function printChange(change: ViewChange): void {
  const line = callLineOf(change);
  if (line) print(...line);
  if (change.within.length || (change.type !== "input" && change.type !== "reply_end")) return;
  const { role, parts, node, member = node } = change.message;
  const speaker = member ? `${member}: ` : "";
  for (const part of parts) {
    if (part.type === "text" && role === "user") print(`${speaker}> ${part.text}`, "bold");
    else if (part.type === "text") print(speaker + part.text);
    else if (part.type !== "tool_call") print(`[${part.type}]`, "dim");
  }
}

export const exportSession: Command = {
  summary: "Write a thread as JSON Lines, to stdout or a new file",
  operands: ["<thread>", "[file]"],
  flags: ["db"],
  run: ([thread = "", file = "-"], flags) =>
    withThreads(flags, "existing", async (store) => {
      const text = await exportThread(store, thread);
      // Node's stream takes a short write to a file for a whole one.
      if (file === "-" && fstatSync(1).isFile()) writeFileSync(1, text);
      else if (file === "-") write(process.stdout, text);
      else if (existsSync(file)) throw usageError(`"${file}" exists already. Name a new file.`);
      else await writeFile(file, text, { flag: "wx", mode: 0o600 });
    }),
};

export const importSession: Command = {
  summary: "Add an exported thread, from a file or stdin, and print its id",
  operands: ["[file]"],
  flags: ["db", "thread"],
  async run([file = "-"], flags) {
    if (file === "-" && process.stdin.isTTY) throw usageError("Name the file to import, or pipe it in.");
    const text = file === "-" ? await readStdin(MAX_PIPED_EXPORT_MB) : readText(file);
    print(await withThreads(flags, "create", (store) => importThread(store, text, { thread: flags.thread })));
  },
};
