import type { Shell } from "../../src/core/ports/shell.js";
import { type LocalShellOptions, localShell as nodeShell } from "../node/shell.js";
import { permissionDenied } from "./permissions.js";

declare const Deno: { permissions: { request(permission: object): Promise<{ state: string }> } };

/** Runs commands on this machine, starting in `root`. Deno's permissions do not bind what a command does. */
export function localShell(root: string, options: LocalShellOptions = {}): Shell {
  const shell = nodeShell(root, options);
  return {
    get root() {
      return shell.root;
    },
    offline: shell.offline,
    confined: shell.confined,
    async run(...args) {
      // Asked first, because with a list of programs in --allow-run a command would start and could not be ended.
      for (const permission of [{ name: "run" }, { name: "env" }, { name: "read", path: root }]) {
        if ((await Deno.permissions.request(permission)).state === "granted") continue;
        throw permissionDenied(
          `Deno did not grant ${permission.name} access. localShell needs --allow-run --allow-env --allow-read=${root}.`,
        );
      }
      return shell.run(...args);
    },
  };
}
