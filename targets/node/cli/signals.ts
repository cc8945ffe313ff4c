import { constants } from "node:os";
import { endEchoedLine } from "./terminal.js";

type Cause = "SIGINT" | "SIGTERM" | "SIGHUP" | "SIGPIPE";

let controller = new AbortController();
let cause: Cause | undefined;

/** Aborted when the user or the system asks the command to stop. */
export function stopSignal(): AbortSignal {
  return controller.signal;
}

/** The exit code that a shell would report, if the command was asked to stop. */
export function stopCode(): number | undefined {
  return cause && 128 + (constants.signals[cause] ?? 13);
}

export function stop(why: Cause): void {
  if (why === "SIGINT" && cause === why) process.exit(stopCode()); // a second Ctrl-C does not wait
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

export function watchSignals(): void {
  process.on("SIGINT", endEchoedLine);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => stop(name));
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => stop("SIGPIPE"));
}
