import { COMMANDS } from "./commands/index.js";
import { type Command, FLAGS, type Flag, type FlagName } from "./flags.js";
import { print, printTable } from "./terminal.js";

export function printOverview(group = ""): void {
  print('Usage: victor <command> [flags]\n       victor "prompt"\n\nCommands:');
  const commands = Object.entries(COMMANDS).filter(([name]) => name.startsWith(group));
  printTable(commands.map(([name, { operands, summary }]) => ["", [name, ...operands].join(" "), summary]));
  printFlags(["help", "version"]);
  print("\nEach command has its own --help.");
  print("Exit codes: 0 done, 1 failed, 2 bad usage, 3 paused, 4 stopped short, 5 regressed, 130 Ctrl-C.");
}

export function printCommandHelp(name: string): void {
  const { operands, summary, flags } = COMMANDS[name] as Command;
  print(`Usage: victor ${[name, ...operands].join(" ")} [flags]\n\n${summary}.`);
  printFlags([...flags, "help"]);
}

function printFlags(names: readonly FlagName[]): void {
  print("\nFlags:");
  printTable(
    names.map((name) => {
      const { short, value = "", help }: Flag = FLAGS[name];
      return ["", `${short ? `-${short},` : "   "} --${name} ${value}`, help];
    }),
  );
}
