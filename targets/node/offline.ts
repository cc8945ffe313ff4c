import { VictorError } from "../../src/core/errors.js";

export const isOffline = () => !/^(?:0|false|no|off)?$/i.test(process.env.VICTOR_OFFLINE?.trim() ?? "");

/** Every download starts with this. */
export function checkOnline(what: string): void {
  if (!isOffline()) return;
  const advice = "Run `victor pull --to DIR` on a connected machine, and point VICTOR_HOME at a copy of DIR.";
  throw new VictorError("offline", `${what} is missing, and nothing is downloaded while offline. ${advice}`);
}
