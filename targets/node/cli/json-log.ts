// The log of `victor serve --json`: one JSON object a line.
import { format } from "node:util";
import { stopwatch } from "../../../src/core/time.js";
import { print, redirectNotes } from "./terminal.js";

type Level = "info" | "warn" | "error";

export function log(level: Level, message: string, fields: object = {}): void {
  print(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
}

/** From now on, all that the command and the library say goes to the log. */
export function logAsJson(): void {
  redirectNotes((line, style) => log(style === "red" ? "error" : style === "yellow" ? "warn" : "info", line));
  for (const level of ["warn", "error"] as const)
    console[level] = (...values) => log(level, format(...values));
}

/** A line has no header, query or body, since those hold tokens and what people wrote. `ms` is the time to the first byte. */
export function withRequestLog(app: { fetch(request: Request): Response | Promise<Response> }) {
  return {
    async fetch(request: Request): Promise<Response> {
      const [elapsed, { method }, path] = [stopwatch(), request, new URL(request.url).pathname];
      const response = await app.fetch(request);
      const { status } = response;
      if (path !== "/health")
        log(status >= 500 ? "error" : "info", "request", { method, path, status, ms: Math.round(elapsed()) });
      return response;
    },
  };
}
