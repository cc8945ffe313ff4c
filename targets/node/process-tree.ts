import { type ChildProcess, spawnSync } from "node:child_process";
import process from "node:process";

/** Ends a running child that leads a process group, with its descendants, also those in other groups. */
export function endTree(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  if (process.platform === "win32")
    spawnSync("taskkill", ["/pid", `${pid}`, "/t", "/f"], { windowsHide: true });
  else for (const member of familyOf(pid)) kill(-member, member);
}

/** Ends what is left of the group that a child led. */
export function endGroup({ pid }: ChildProcess): void {
  if (pid !== undefined && process.platform !== "win32") kill(-pid);
}

/** A process and its descendants. Where there is no `ps`, that is the process alone. */
function familyOf(pid: number): Set<number> {
  const table = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" }).stdout ?? "";
  const rows = Array.from(
    table.matchAll(/(\d+) +(\d+)/g),
    ([, own, parent]) => [Number(own), Number(parent)] as const,
  );
  const family = new Set([pid]);
  for (const member of family) for (const [own, parent] of rows) if (parent === member) family.add(own);
  return family;
}

/** A negative id names a group. */
function kill(...ids: number[]): void {
  for (const id of ids) {
    try {
      process.kill(id, "SIGKILL");
    } catch {
      // It has ended already, or it leads no group.
    }
  }
}
