import { statSync } from "node:fs";
import { homedir } from "node:os";
import type { View } from "./view.js";

/** The arguments of `bwrap` that come before the command. */
export function bubblewrapArguments(view: View, cwd: string): string[] {
  const { read, write, fixed, hidden, replaced, network } = view;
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
    ...replaced.flatMap(([path, copy]) => ["--ro-bind", copy, path]),
    ...hidden.flatMap(covering),
    ...["--remount-ro", "/", "--chdir", cwd, "--"],
  ];
}

/** Using a hidden file fails. An empty one in its place would be taken for the truth, and be committed as such. */
function covering(path: string): string[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) return [];
  return found.isDirectory() ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path];
}
