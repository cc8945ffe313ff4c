import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The folder for what is shared by a user's projects: `VICTOR_HOME`, or else `~/.victor`. */
export function victorHome(): string {
  return resolve(process.env.VICTOR_HOME || join(homedir(), ".victor"));
}
