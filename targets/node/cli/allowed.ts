// What the user has allowed for good in a project. It is kept with the user, so that a cloned project allows nothing.
import { realpathSync } from "node:fs";
import { canonicalJson } from "../../../src/core/json.js";
import { plainCommandsOf } from "../../../src/core/policy/rules/commands.js";
import type { Prompt } from "../../../src/core/view/prompts.js";
import { typed } from "../../../src/tools/run/command.js";
import { userDatabase, withStore } from "./data.js";
import { usageError } from "./exit.js";

const NAMESPACE = "cli.allowed";
/** Our tools that run their argument `command` in a shell. */
const SHELLS = ["shell", "start_command"];
/** After these, the next word still says what runs. */
const RUNNERS = ["run", "exec", "-m", "x"];

/** Every call of a tool, or the commands that begin with some words. */
export type Allowance = { tool: string } | { command: string[] };

export const labelOf = (allowance: Allowance) =>
  "tool" in allowance
    ? `the tool ${allowance.tool}`
    : `commands that begin with: ${typed(allowance.command)}`;

/** The call that a prompt asks about, unless a policy has its own reason to ask. */
function callOf({ interrupt }: Prompt): { tool: string; commands?: string[][] } | undefined {
  if (interrupt.kind !== "approval" || interrupt.value.reason) return undefined;
  const { tool, args } = interrupt.value;
  if (!SHELLS.includes(tool)) return { tool };
  const commands = plainCommandsOf(`${(args as { command: string }).command}`);
  return commands?.length ? { tool, commands } : undefined;
}

/** What "always" would allow for this prompt: a program with its subcommand, or else the whole command. */
export function offerFor(prompt: Prompt): Allowance | undefined {
  const call = callOf(prompt);
  if (!call?.commands) return call && { tool: call.tool };
  const [words = [], other] = call.commands;
  const length = RUNNERS.includes(words[1] as string) ? 3 : 2;
  const isSubcommand = /^[a-z][\w:-]*$/.test(words[length - 1] ?? "");
  return other ? undefined : { command: isSubcommand ? words.slice(0, length) : words };
}

export function covers(allowances: readonly Allowance[], prompt: Prompt): boolean {
  const call = callOf(prompt);
  if (!call?.commands) return allowances.some((own) => "tool" in own && own.tool === call?.tool);
  const starts = allowances.flatMap((own) => ("command" in own ? [own.command] : []));
  return call.commands.every((words) =>
    starts.some((start) => start.every((word, at) => word === words[at])),
  );
}

const keyOf = (folder = ".") => realpathSync(folder);

export async function allowancesIn(folder?: string): Promise<Allowance[]> {
  // A home folder that cannot be read allows nothing.
  const kept = await withStore(userDatabase(), ({ records }) => records.get(NAMESPACE, keyOf(folder))).catch(
    () => [],
  );
  return (kept ?? []) as Allowance[];
}

async function update(change: (kept: Allowance[]) => Allowance[], folder?: string): Promise<void> {
  await withStore(userDatabase(), ({ records }) =>
    records.update(NAMESPACE, keyOf(folder), (kept = []) => change(kept as Allowance[])),
  );
}

const without = (all: Allowance[], one: Allowance) =>
  all.filter((own) => canonicalJson(own) !== canonicalJson(one));

export function allow(allowance: Allowance, folder?: string): Promise<void> {
  return update((kept) => [...without(kept, allowance), allowance], folder);
}

export async function listAllowed(): Promise<string> {
  const lines = (await allowancesIn()).map((own, index) => `${index + 1}. ${labelOf(own)}`);
  return (
    lines.join("\n") ||
    'Nothing is always allowed in this folder. Answer "a" to an approval to add to the list.'
  );
}

export async function removeAllowed(number: string): Promise<string> {
  if (!number) throw usageError("Give the number of the entry, as the list shows it.");
  const gone = (await allowancesIn())[Number(number) - 1];
  if (!gone) throw usageError(`The list of what is allowed has no number "${number}".`);
  await update((kept) => without(kept, gone));
  return `No longer allowed: ${labelOf(gone)}`;
}
