import * as v from "valibot";
import { type Files, portsOf, type ShellResult, type Tool, tool } from "../../index.js";
import { decodeText, runningPrograms, withoutSecrets } from "../../tools/index.js";
import type { Kit } from "../vertical.js";
import { surveyOf } from "./folder.js";

const TIME_LIMIT_MS = 60_000;
const MAX_SHOWN = 40;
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
  files: Files;
  /** Runs the first of these commands whose program is installed. It throws if none is. */
  run(...commands: string[][]): Promise<ShellResult>;
}

export interface Checker {
  fits: RegExp;
  /** Gives nothing if the text shows that the file is of another kind, and throws if it cannot be checked. */
  check(subject: Subject): MaybePromise<Finding[] | undefined>;
}

type MaybePromise<T> = T | Promise<T>;

export interface Validation {
  checked: number;
  problems: number;
  findings: string[];
  /** Each file that should have been checked and was not, with the reason. */
  unchecked: string[];
  /** Those that were checked or are `unchecked`. */
  files: string[];
  /** Folders that were not entered: links, and those that git ignores. */
  ignored: string[];
}

const shortened = (lines: readonly string[]) =>
  lines.length > MAX_SHOWN
    ? [...lines.slice(0, MAX_SHOWN), `${lines.length - MAX_SHOWN} more are left out. Narrow the path.`]
    : lines;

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
    async execute({ path: start = "." }, ctx): Promise<Validation> {
      const { files, shell } = withoutSecrets(portsOf(ctx, ports), kit.secretFiles);
      async function run(...commands: string[][]): Promise<ShellResult> {
        for (const command of shell?.root ? commands : []) {
          const ran = await shell?.run(command, { signal: ctx.signal, timeoutMs: TIME_LIMIT_MS });
          if (ran?.timedOut) throw new Error(`${command[0]} ran out of time.`);
          if (ran && ran.exitCode !== NOT_FOUND) return ran;
        }
        throw new Error(`It needs ${commands.map(([program]) => program).join(" or ")}.`);
      }

      const { paths, passedOver } = await surveyOf(files, start, ctx.signal);
      const [checked, findings, unchecked] = [new Set<string>(), new Set<string>(), new Set<string>()];
      const covered = new Set<string>();
      const checkersOf = (path: string) => checkers.filter(({ fits }) => fits.test(path));
      for (const path of paths) {
        for (const { check } of checkersOf(path)) {
          try {
            const all = await check({ path, text: await readText(files, path), files, run });
            if (!all) continue;
            for (const found of all)
              findings.add(`${found.path ?? path}${found.line ? `:${found.line}` : ""}: ${found.message}`);
            checked.add(path);
          } catch (error) {
            ctx.signal.throwIfAborted();
            unchecked.add(`${path}: ${(error as Error).message}`);
          }
          covered.add(path);
        }
      }
      for (const path of passedOver.filter((path) => checkersOf(path).length))
        unchecked.add(`${path}: It is a link, or git ignores it. Give its path to check it.`);
      if (!covered.size && (await files.stat(start))?.kind === "file")
        unchecked.add(`${start}: There is no check for this kind of file.`);
      return {
        checked: checked.size,
        problems: findings.size,
        findings: [...findings],
        unchecked: [...unchecked],
        files: [...covered],
        ignored: passedOver.filter((path) => path.endsWith("/")),
      };
    },
    toModelOutput: ({ checked, problems, findings, unchecked, ignored }) => ({
      checked,
      problems,
      findings: shortened(findings),
      unchecked: shortened(unchecked),
      ...(ignored.length && { ignored: shortened(ignored) }),
    }),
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
        : rules.flatMap(([pattern, message]) => (pattern.test(line) ? { line: index + 1, message } : [])),
    );
}
