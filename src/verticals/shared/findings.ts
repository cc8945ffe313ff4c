import * as v from "valibot";
import { type Files, portsOf, type ShellResult, type Tool, tool } from "../../index.js";
import { decodeText, pathsIn, runningPrograms, withoutSecrets } from "../../tools/index.js";
import type { Kit } from "../vertical.js";

const TIME_LIMIT_MS = 60_000;
const MAX_FINDINGS = 40;
const NOT_FOUND = 127;

export interface Finding {
  line?: number;
  message: string;
  /** If it lies in another file than the one that was checked. */
  path?: string;
}

interface Subject {
  path: string;
  text: string;
  /** Runs the first of these commands whose program is installed. It throws if none is. */
  run(...commands: string[][]): Promise<ShellResult>;
}

export interface Checker {
  fits: RegExp;
  check(subject: Subject): Promise<Finding[]> | Finding[];
}

export const readText = async (files: Files, path: string) => decodeText(await files.read(path));

/** A tool that shows each file to the checkers that fit it. What could not be checked is named, and so never passes for clean. */
export function checkingTool(
  kit: Kit,
  name: string,
  description: string,
  checkers: readonly Checker[],
): Tool {
  const ports = { files: kit.files, shell: kit.shell };
  const checking = tool({
    name,
    description,
    input: v.object({ path: v.optional(v.string()) }),
    effects: ["read", "exec"],
    ports,
    async execute({ path: start = "." }, ctx) {
      const { files, shell } = withoutSecrets(portsOf(ctx, ports), kit.secretFiles);
      async function run(...commands: string[][]): Promise<ShellResult> {
        for (const command of shell?.root ? commands : []) {
          const ran = await shell?.run(command, { signal: ctx.signal, timeoutMs: TIME_LIMIT_MS });
          if (ran?.timedOut) throw new Error(`${command[0]} ran out of time.`);
          if (ran && ran.exitCode !== NOT_FOUND) return ran;
        }
        throw new Error(`It needs ${commands.map(([program]) => program).join(" or ")}.`);
      }

      const [checked, findings, unchecked] = [new Set<string>(), new Set<string>(), new Set<string>()];
      for await (const path of pathsIn(files, start, ctx.signal)) {
        for (const { check } of checkers.filter(({ fits }) => fits.test(path))) {
          try {
            for (const found of await check({ path, text: await readText(files, path), run }))
              findings.add(`${found.path ?? path}${found.line ? `:${found.line}` : ""}: ${found.message}`);
            checked.add(path);
          } catch (error) {
            ctx.signal.throwIfAborted();
            unchecked.add(`${path}: ${(error as Error).message}`);
          }
        }
      }
      return {
        checked: checked.size,
        problems: findings.size,
        findings: [...findings].slice(0, MAX_FINDINGS),
        unchecked: [...unchecked].slice(0, MAX_FINDINGS),
      };
    },
  });
  // A validator can load a project's plugins.
  return runningPrograms(kit, checking);
}

/** A finding for each line that a pattern fits. */
export function findingsOf(text: string, rules: readonly (readonly [RegExp, string])[]): Finding[] {
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) =>
      /^\s*(?:#|\/\/)/.test(line)
        ? []
        : rules.flatMap(([pattern, message]) =>
            pattern.test(line.slice(0, 2000)) ? { line: index + 1, message } : [],
          ),
    );
}
