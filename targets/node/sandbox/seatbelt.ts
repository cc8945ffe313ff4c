import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { View } from "./view.js";

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/dev") (subpath "/private/var/db/timezone") (subpath "/private/var/select"))
(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))`;
const NETWORK = `(allow network* system-socket)
(allow mach-lookup (global-name-prefix "com.apple.SystemConfiguration.") (global-name "com.apple.trustd.agent"))`;

/** Seatbelt cannot give a command a /tmp of its own, so the commands of this process share one folder. */
let scratch: string | undefined;

/** The arguments of `sandbox-exec` that come before the command. Paths are parameters, so that none becomes a rule. */
export function seatbeltArguments({ read, write, fixed, hidden, replaced, network }: View): string[] {
  scratch ??= mkdtempSync(join(tmpdir(), "victor-sandbox-"));
  const parameters: string[] = [];
  const rule = (verdict: string, paths: readonly string[]) =>
    paths.map((path) => `(${verdict} (subpath (param "P${parameters.push(realpathSync(path))}")))`);
  // The last rule that fits wins.
  const profile = [
    BASE,
    ...(network ? [NETWORK] : []),
    ...rule("allow file-read* file-map-executable", read),
    ...rule("allow file-read* file-map-executable file-write*", [...write, scratch]),
    ...rule("deny file-write*", fixed),
    ...rule("deny file-read* file-write*", [...hidden, ...replaced.map(([path]) => path)]),
  ];
  const definitions = parameters.flatMap((path, index) => ["-D", `P${index + 1}=${path}`]);
  return ["-p", profile.join("\n"), ...definitions, "--", "/usr/bin/env", `TMPDIR=${scratch}`];
}
