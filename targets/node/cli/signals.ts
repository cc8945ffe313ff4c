import { constants } from "node:os";
import { untilAborted } from "../../../src/core/async.js";
import { endEchoedLine } from "./terminal.js";

type Cause = "SIGINT" | "SIGTERM" | "SIGHUP" | "SIGPIPE";

const WIND_DOWN_MS = 500;

let controller = new AbortController();
let cause: Cause | undefined;
let leftWorkRunning = false;
let lostOutput: Error | undefined;

/** Aborted when the user or the system asks the command to stop. */
export function stopSignal(): AbortSignal {
  return controller.signal;
}

/** Whether the system, and no person, has asked the command to stop, as a container's manager does. */
export const isTerminated = () => cause === "SIGTERM";

/** The exit code that a shell would report, if the command was asked to stop. */
export function stopCode(): number | undefined {
  return cause && 128 + (constants.signals[cause] ?? 13);
}

export function stop(why: Cause): void {
  if (why === "SIGINT" && cause === why) dieOf(why); // a second Ctrl-C does not wait
  cause ??= why;
  controller.abort();
}

/** In a chat, Ctrl-C ends only the turn. Returns false if something else asked to stop. */
export function carryOn(): boolean {
  if (cause && cause !== "SIGINT") return false;
  cause = undefined;
  controller = new AbortController();
  return true;
}

/** Waits for native work to end, but only briefly once the command was asked to stop. */
export async function windDown(work: Promise<void> | undefined): Promise<void> {
  await untilAborted(Promise.resolve(work), stopSignal(), WIND_DOWN_MS).catch(() => {
    leftWorkRunning = true;
  });
}

/** Exits even though stdin is open or the engine is at work. */
export function exit(code: number): never {
  if (cause && leftWorkRunning) dieOf(cause);
  if (lostOutput) console.error(`victor: The output is incomplete. ${lostOutput.message}`);
  process.exit(lostOutput ? 1 : code);
}

/** Unlike `process.exit`, this does not wait for native threads. A shell reports the same code for both. */
function dieOf(signal: Cause): void {
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}

export function watchSignals(): void {
  process.on("SIGINT", endEchoedLine);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => stop(name));
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => stop("SIGPIPE"));
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && !process.stdout.isTTY) lostOutput ??= error;
  });
}
