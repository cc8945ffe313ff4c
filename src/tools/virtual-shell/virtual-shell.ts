import { limitedFiles } from "../../core/agent/path-limits.js";
import { withAbort } from "../../core/async.js";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { Files } from "../../core/ports/files.js";
import type { Shell, ShellOptions, ShellResult } from "../../core/ports/shell.js";
import { after, stopwatch } from "../../core/time.js";
import { Excerpt } from "../excerpt.js";
import { checkShellOptions } from "../run/shell-options.js";
import { fileSystemOn } from "./file-system.js";

const MOUNT = "/workspace";
const HOUR_MS = 3_600_000;
/** What `timeout` exits with. */
const TIMED_OUT = 124;

/** The settings of `virtualShell()`, which apply to every command that it runs. */
export interface VirtualShellOptions {
  /** Environment variables for every command. */
  env?: Record<string, string>;
}

/**
 * A bash that is interpreted in this process, by just-bash. It has `files` at /workspace, and no network or
 * programs of the host. Output arrives when the command has ended.
 */
export function virtualShell(allFiles: Files, settings: VirtualShellOptions = {}): Shell {
  checkOptions("virtualShell()", settings, ["env"]);
  const { env } = settings;
  return {
    offline: true,
    confined: true,
    async run(command, options = {}) {
      checkShellOptions(options);
      const files = (options.limits ?? []).reduce(limitedFiles, allFiles);
      const { cwd = ".", maxOutputChars = 1_000_000, signal, onOutput } = options;
      if (![command].flat()[0]) throw invalidArgument("A command must not be empty.");
      const folder = await files.resolve(cwd);
      if ((await files.stat(folder))?.kind !== "directory") {
        throw new VictorError("not_a_directory", `"${cwd}" is not a folder, so nothing can run there.`);
      }

      const result = await interpret(files, command, {
        ...options,
        cwd: folder === "." ? MOUNT : `${MOUNT}/${folder}`,
        env: { HOME: MOUNT, ...env, ...options.env },
      });
      for (const stream of ["stdout", "stderr"] as const) {
        signal?.throwIfAborted();
        if (result[stream]) onOutput?.(result[stream], stream);
        const excerpt = new Excerpt(maxOutputChars);
        excerpt.add(result[stream]);
        result[stream] = `${excerpt}`;
      }
      return result;
    },
  };
}

async function interpret(
  files: Files,
  command: string | readonly string[],
  { cwd, env, stdin, signal, timeoutMs = HOUR_MS }: ShellOptions,
): Promise<ShellResult> {
  const { Bash, InMemoryFs, MountableFs } = await import("just-bash/browser").catch((cause) => {
    const advice = 'Install it with "npm install just-bash".';
    throw new VictorError("missing_dependency", `The virtual shell needs just-bash. ${advice}`, { cause });
  });
  const line = typeof command === "string" ? command : command.map(quoted).join(" ");
  const input =
    typeof stdin === "object" ? await new Response(stdin.pipeThrough(new TextEncoderStream())).text() : stdin;

  return withAbort([signal], async (controller) => {
    const base = new InMemoryFs({ "/dev/null": "" });
    await base.mkdir("/tmp");
    const mounts = [{ mountPoint: MOUNT, filesystem: fileSystemOn(files, controller.signal) }];
    const bash = new Bash({
      fs: new MountableFs({ base, mounts }),
      cwd,
      env,
      // Its own limit goes by the wall clock, which can jump.
      executionLimits: { maxExecutionTimeMs: Infinity },
      // It would patch globals that the rest of the program is using.
      defenseInDepth: false,
    });
    const cancel = abortAfter(timeoutMs, controller);
    const { exitCode, stdout, stderr } = await bash
      .exec(line, { stdin: input, signal: controller.signal, rawScript: true })
      .catch((error) => ({ exitCode: 1, stdout: "", stderr: `bash: ${messageOf(error)}\n` }));
    cancel();
    const timedOut = controller.signal.aborted;
    return { exitCode: timedOut ? TIMED_OUT : exitCode, stdout, stderr, timedOut };
  });
}

/** A loop that never waits gives a timer no turn. It does ask the signal, which therefore looks at the time itself. */
function abortAfter(ms: number, controller: AbortController): () => void {
  const [{ signal }, elapsed] = [controller, stopwatch()];
  const isAborted = () => Reflect.get(AbortSignal.prototype, "aborted", signal);
  Object.defineProperty(signal, "aborted", { get: () => isAborted() || elapsed() > ms });
  return after(ms, () => controller.abort());
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
