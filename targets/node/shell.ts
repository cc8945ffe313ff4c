import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { stat } from "node:fs/promises";
import { constants } from "node:os";
import { resolve } from "node:path";
import process from "node:process";
import { pipeline, Readable } from "node:stream";
import { onAbort } from "../../src/core/async.js";
import { checkCounts, invalidArgument, VictorError } from "../../src/core/errors.js";
import type { Shell, ShellOptions, ShellResult } from "../../src/core/ports/shell.js";
import { Excerpt } from "../../src/tools/excerpt.js";
import { endGroup, endTree } from "./process-tree.js";
import { confinement } from "./sandbox/sandbox.js";
import type { SandboxOptions } from "./sandbox/view.js";
import { workspaceAt } from "./workspace.js";

/** What programs need to find their tools and language. A list of what may pass cannot miss a new key. */
const INHERITED =
  /^(\w*PATH|\w*HOME|USER(NAME|PROFILE)?|LOGNAME|SHELL|LANG(UAGE)?|LC_\w+|TZ|TMP(DIR)?|TEMP|XDG_\w+|CI|VIRTUAL_ENV|CONDA_PREFIX|GOROOT|NVM_DIR|SYSTEMROOT|COMSPEC|PATHEXT|(LOCAL)?APPDATA)$/i;
/** How long the output may stay open after the command ended, held by a process that left its group. */
const DRAIN_MS = 500;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface LocalShellOptions {
  /** Variables for every command. Of this process's own, only paths, user and locale are passed on. */
  env?: Record<string, string | undefined>;
  /** Confines each command to the workspace, with no network. Where that cannot be done, no command runs. */
  sandbox?: boolean | SandboxOptions;
}

export function inheritedVariables(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
}

/** Runs commands on this machine, starting in `root`. Without `sandbox`, a command can do what the user can. */
export function localShell(root: string, { env, sandbox: wish }: LocalShellOptions = {}): Shell {
  const locate = workspaceAt(root);
  const sandbox = wish === true ? {} : wish;
  return {
    get root() {
      return realPathOf(root);
    },
    offline: !!sandbox && !sandbox.network,
    async run(command, options = {}) {
      const { cwd = ".", timeoutMs, maxOutputChars, signal } = options;
      checkCounts(1, { timeoutMs, maxOutputChars });
      const words = [command].flat();
      if (!words[0] || words.some((word) => word.includes("\0"))) {
        throw invalidArgument("A command must not be empty or hold a NUL character.");
      }
      const { real } = await locate(cwd);
      if (!(await stat(real).catch(() => undefined))?.isDirectory()) {
        throw new VictorError("not_a_directory", `"${cwd}" is not a folder, so nothing can run there.`);
      }
      const isLine = typeof command === "string";
      // A program goes through `exec`, so that a missing one ends with 127 as it does outside.
      const inside = ["/bin/sh", "-c", ...(isLine ? words : ['exec "$@"', "sh", ...words])];
      const [program = "", ...args] = sandbox
        ? [...(await confinement((await locate(".")).real, real, sandbox)), ...inside]
        : words;
      signal?.throwIfAborted();

      const child = spawn(program, args, {
        cwd: real,
        env: { ...inheritedVariables(), TERM: "dumb", ...env, ...options.env },
        shell: isLine && !sandbox,
        // A group of its own can be ended as one, and has no terminal on which to ask for a password.
        detached: process.platform !== "win32",
        windowsHide: true,
      });
      const result = await supervise(child, options);
      signal?.throwIfAborted();
      return result;
    },
  };
}

/** As a command sees it, which is how a language server names files. */
const realPathOf = (folder: string) => (existsSync(folder) ? realpathSync(folder) : resolve(folder));

async function supervise(child: ChildProcessWithoutNullStreams, options: ShellOptions): Promise<ShellResult> {
  const { stdin, timeoutMs = LONGEST_TIMER_MS, maxOutputChars = 1_000_000, signal, onOutput } = options;
  const output = { stdout: new Excerpt(maxOutputChars), stderr: new Excerpt(maxOutputChars) };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream].add(text);
      onOutput?.(text, stream);
    });
  }
  // A command need not read its input.
  if (typeof stdin === "object")
    pipeline(Readable.fromWeb(stdin as never, { objectMode: true }), child.stdin, () => {});
  else child.stdin.on("error", () => {}).end(stdin);

  let timedOut = false;
  let timer = setTimeout(
    () => {
      timedOut = true;
      endTree(child);
    },
    Math.min(timeoutMs, LONGEST_TIMER_MS),
  );
  const unsubscribe = onAbort(signal, () => endTree(child));
  child.on("exit", () => {
    unsubscribe();
    clearTimeout(timer);
    endGroup(child);
    timer = setTimeout(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    }, DRAIN_MS);
  });

  const exitCode = await new Promise<number>((end) => {
    child.on("close", (code, name) => end(code ?? 128 + (name ? constants.signals[name] : 0)));
    child.on("error", (error: NodeJS.ErrnoException) => {
      output.stderr.add(`${error.message}\n`);
      end(error.code === "ENOENT" ? 127 : 126);
    });
  });
  unsubscribe();
  clearTimeout(timer);
  return { exitCode, stdout: `${output.stdout}`, stderr: `${output.stderr}`, timedOut };
}
