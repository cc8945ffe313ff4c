import { homedir } from "node:os";
import type { View } from "./view.js";

/** The arguments of `bwrap` that come before the command. */
export function bubblewrapArguments({ read, write, fixed, hidden, network }: View, cwd: string): string[] {
  const bind = (flag: string, paths: readonly string[]) => paths.flatMap((path) => [flag, path, path]);
  const empty = (paths: readonly string[]) => paths.flatMap((path) => ["--tmpfs", path]);
  return [
    ...["--unshare-all", ...(network ? ["--share-net"] : [])],
    ...["--cap-drop", "ALL", "--die-with-parent", "--new-session"],
    ...["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
    ...empty(["/tmp", homedir()].filter((path) => path !== "/")),
    ...["--setenv", "TMPDIR", "/tmp"],
    ...bind("--ro-bind", read),
    ...bind("--bind", write),
    ...bind("--ro-bind", fixed),
    ...empty(hidden),
    ...["--remount-ro", "/", "--chdir", cwd, "--"],
  ];
}
