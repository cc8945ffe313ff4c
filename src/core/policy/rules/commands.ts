import { invalidArgument } from "../../errors.js";
import type { Decision } from "../../journal/verdicts.js";
import { checkChoice, checkOptions } from "../../options.js";
import { ALLOW, ASK, DENY, type Rule } from "../rule.js";

/**
 * Says which shell commands `commandRules()` allows, asks about or denies. Give each command by its first
 * words, such as "git status" or "npm test".
 */
export interface CommandRules {
  /** A line runs unasked if each command in it begins with one of these, and it has nothing but plain words. */
  allow?: readonly string[];
  /** A line with these words anywhere in it, in this order, is asked about. */
  ask?: readonly string[];
  /**
   * A line with these words anywhere in it, in this order, is denied. That stops mistakes and not an
   * adversary, since a shell has many ways to spell a command.
   */
  deny?: readonly string[];
  /**
   * The decision for any other line. The default is to ask if there is an `allow` list, and else to allow.
   */
  otherwise?: Decision;
}

/** What can be passed over, a quoted or bare word, an operator between commands, or any other character. */
const TOKEN = /2>&1(?=[\s;&|]|$)|[ \t]+|((?:[\w@%+=:,./*-]|'[^']*'|"[^"$`\\!]*")+)|(&&|\|\||[;|\n])|(.)/gs;

/**
 * A policy rule that allows, asks about or denies shell commands. It judges the `command` argument of any
 * tool call that has one.
 */
export function commandRules(rules: CommandRules): Rule {
  checkOptions("commandRules()", rules, ["allow", "ask", "deny", "otherwise"]);
  checkChoice("otherwise", rules.otherwise, [ALLOW, ASK, DENY]);
  const { otherwise = rules.allow ? ASK : ALLOW } = rules;
  const [allow, ask, deny] = [wordsOf(rules.allow), wordsOf(rules.ask), wordsOf(rules.deny)];
  return {
    name: "commandRules",
    toolCall({ args }) {
      const line = (args as { command?: unknown } | null)?.command;
      if (typeof line !== "string") return undefined;
      const spoken = looseCommandsOf(line);
      const isSpoken = (wanted: string[]) => spoken.some((words) => hasInOrder(words, wanted));
      const [denied, asked] = [deny.find(isSpoken), ask.find(isSpoken)];
      if (denied) return { decision: DENY, reason: `"${denied.join(" ")}" may not be run.` };
      if (asked) return { decision: ASK, reason: `"${asked.join(" ")}" needs approval.` };

      const isListed = (words: string[]) =>
        allow.some((start) => start.every((word, at) => word === words[at]));
      if (otherwise === ALLOW || plainCommandsOf(line)?.every(isListed)) return undefined;
      const listed = allow.map((words) => words.join(" ")).join(", ") || "none";
      return { decision: otherwise, reason: `The commands that run freely are: ${listed}.` };
    },
  };
}

function wordsOf(commands: readonly string[] = []): string[][] {
  if (!Array.isArray(commands) || !commands.every((command) => typeof command === "string" && command.trim()))
    throw invalidArgument('List commands by their first words, as in ["git status", "npm test"].');
  return commands.map((command) => command.trim().split(/\s+/));
}

/** The commands of a line, or nothing if it has an expansion, a redirection or anything else that hides what runs. */
export function plainCommandsOf(line: string): string[][] | undefined {
  const commands: string[][] = [[]];
  for (const [, word, operator, other] of line.matchAll(TOKEN)) {
    if (other) return undefined;
    if (operator) commands.push([]);
    else if (word) commands.at(-1)?.push(word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  }
  return commands.filter((words) => words.length);
}

/** Whatever might be a command, inside quotes and substitutions too. */
function looseCommandsOf(line: string): string[][] {
  const unquoted = line.replace(/\\\n|['"\\]/g, "");
  return unquoted.split(/[;&|\n()`{}]/).map((command) => command.split(/[\s<>]+/));
}

function hasInOrder(words: readonly string[], wanted: readonly string[]): boolean {
  let found = 0;
  for (const word of words) if (word === wanted[found] || (!found && word.endsWith(`/${wanted[0]}`))) found++;
  return found >= wanted.length;
}
