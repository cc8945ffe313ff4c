import { type ParseArgsConfig, parseArgs } from "node:util";
import { distance } from "fastest-levenshtein";
import { isAddress } from "../../../src/adapters/postgres/address.js";
import { messageOf } from "../../../src/core/errors.js";
import { getOwn } from "../../../src/core/json.js";
import { variable } from "../variables.js";
import { COMMANDS } from "./commands/index.js";
import { EXIT, usageError } from "./exit.js";
import { type Command, FLAGS, type Flag, type FlagName, type Flags } from "./flags.js";
import { printCommandHelp, printOverview } from "./help.js";
import { extend, loadPlugins } from "./plugins.js";
import { PROVIDERS } from "./providers.js";
import { stopCode, stopSignal } from "./signals.js";
import { note, print } from "./terminal.js";
import { version } from "./version.js";

/** What newcomers type, and what they mean. */
const GUESSES = { resume: "sessions resume", threads: "sessions", version: "--version" };

/** Runs a command line, and returns its exit code. */
export async function dispatch(args: string[]): Promise<number> {
  const { words, flags, repeated } = parse(args);
  await addPlugins().catch((error) => {
    if (!flags.help && !flags.version) throw error;
    note(messageOf(error), "yellow");
  });
  if (
    words[0] === "help" &&
    words.length <= 3 &&
    (!words[1] || nameIn(words.slice(1)) || isGroup(words[1]))
  ) {
    words.shift();
    flags.help = true;
  }
  const named = nameIn(words);
  const group = words[0] && isGroup(words[0]) ? words[0] : undefined;

  if (flags.version) print(version());
  else if (flags.help && named) printCommandHelp(named);
  else if (flags.help || (!args.length && process.stdin.isTTY)) printOverview(group);
  else {
    const name = named ?? impliedName(words, group);
    const operands = words.slice(named ? name.split(" ").length : group ? 1 : 0);
    const command = COMMANDS[name] as Command;
    check(name, command, operands, flags);
    // A flag would show the database's password to every account of the machine.
    const db = command.flags.includes("db") && variable("VICTOR_DB");
    const code = await command.run(operands, {
      ...(db && { db }),
      ...flags,
      ...merged(name, command, repeated),
    });
    return stopCode() ?? code ?? EXIT.done;
  }
  return EXIT.done;
}

export async function addPlugins(): Promise<void> {
  await loadPlugins();
  extend(
    PROVIDERS,
    (plugin) => plugin.providers,
    (make) => ({ make, hasOwnKey: true as const }),
  );
  extend(
    COMMANDS,
    (plugin) => plugin.commands,
    ({ summary, run }): Command => ({
      summary,
      operands: ["[word...]"],
      flags: [],
      run: async (words) => run(words, { print: (line) => print(line), signal: stopSignal() }),
    }),
  );
}

/** The flags that were given with several values. */
type Repeated = [flag: string, values: string[]][];

function parse(args: string[]): { words: string[]; flags: Flags; repeated: Repeated } {
  const options: ParseArgsConfig["options"] = {};
  for (const [name, { short, value }] of Object.entries<Flag>(FLAGS)) {
    options[name] = { type: value ? "string" : "boolean", multiple: true, ...(short && { short }) };
  }
  try {
    const { positionals, values } = parseArgs({ args, options, allowPositionals: true });
    const given = Object.entries(values).map(([flag, all]) => [
      flag,
      [...new Set(all as string[])],
    ]) as Repeated;
    return {
      words: positionals,
      flags: Object.fromEntries(given.map(([flag, [first]]) => [flag, first])),
      repeated: given.filter(([, all]) => all.length > 1),
    };
  } catch (error) {
    throw usageError(
      `${messageOf(error).split(/\.\s/)[0]}. See victor --help. Put "--" before a prompt that starts with a dash.`,
    );
  }
}

/** A flag with several values is used with all of them, or refused. */
function merged(name: string, { takesModels }: Command, repeated: Repeated): Flags {
  const flags: Flags = {};
  for (const [flag, values] of repeated) {
    if (values.includes("")) throw usageError(`--${flag} is empty. See victor ${name} --help.`);
    if (flag === "allow-host") flags[flag] = values.join(",");
    else if (flag === "image" || flag === "env" || flag === "header") flags[flag] = values.join("\n");
    else if (flag === "model" && takesModels) flags.models = values;
    else
      throw usageError(
        `--${flag} is given more than once, and "${name}" takes one. See victor ${name} --help.`,
      );
  }
  return flags;
}

function nameIn(words: readonly string[]): string | undefined {
  return [words.slice(0, 2).join(" "), words[0] ?? ""].find((name) => getOwn(COMMANDS, name));
}

function isGroup(word: string): boolean {
  return Object.keys(COMMANDS).some((name) => name.startsWith(`${word} `));
}

/** A group alone means its list, and a quoted phrase is a prompt. A bare word could be a mistyped command. */
function impliedName([first = "", ...rest]: readonly string[], group: string | undefined): string {
  if (group && rest.length)
    throw usageError(`There is no command "${group} ${rest[0]}". See victor ${group} --help.`);
  if (group && getOwn(COMMANDS, `${group} list`)) return `${group} list`;
  if (group) throw usageError(`"${group}" needs a command. See victor ${group} --help.`);
  if (!/^[!-~]+$/.test(first) || first === "-") return "run";
  const isNear = (word: string) => distance(word, first.toLowerCase()) <= Math.min(2, (word.length - 1) >> 1);
  const meant =
    getOwn(GUESSES, first) ??
    Object.keys(COMMANDS)
      .map((name) => name.split(" ")[0] as string)
      .find(isNear);
  const problem = meant
    ? `Did you mean "victor ${meant}"?`
    : `There is no command "${first}". See victor --help.`;
  throw usageError(`${problem} To send this as a prompt, use victor run.`);
}

function check(name: string, command: Command, operands: readonly string[], flags: Flags): void {
  const refuse = (problem: string) => usageError(`${problem} See victor ${name} --help.`);
  for (const [flag, value] of Object.entries(flags)) {
    if (!command.flags.includes(flag as FlagName))
      throw refuse(
        `"${name}" has no flag --${flag}.${name === "mcp add" ? ' Put "--" before the command.' : ""}`,
      );
    if (value === "") throw refuse(`--${flag} is empty.`);
  }
  const missing = command.operands[operands.length];
  if (missing?.startsWith("<")) throw refuse(`"${name}" needs ${missing}.`);
  const extra = operands[command.operands.length];
  if (extra !== undefined && !command.operands.at(-1)?.includes("..."))
    throw refuse(`"${name}" does not take ${isAddress(extra) ? "an address there" : `"${extra}"`}.`);
}
