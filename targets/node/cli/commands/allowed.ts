import { programFolders } from "../../sandbox/view.js";
import { programIn } from "../../tools/local-workspace.js";
import { allow, labelOf, listAllowed, removeAllowed } from "../allowed.js";
import { usageError } from "../exit.js";
import type { Command } from "../flags.js";
import { print } from "../terminal.js";

export const listAllowances: Command = {
  summary: "List the tools and commands that run without asking in this folder",
  operands: [],
  flags: [],
  run: async () => print(await listAllowed()),
};

export const allowCommand: Command = {
  summary: 'Always allow the commands that begin with some words, such as "npm test"',
  operands: ["<word...>"],
  flags: [],
  async run(words) {
    const allowance = { command: words.join(" ").split(/\s+/).filter(Boolean) };
    if (!allowance.command.length) throw usageError("Give the first words of the command.");
    const [first = ""] = allowance.command;
    if (/^\w+_\w+$/.test(first) && !programIn(programFolders(), first))
      throw usageError(`${first} is no program here. To allow a tool, answer "a" when it asks.`);
    await allow(allowance);
    print(`Always allowed in this folder: ${labelOf(allowance)}`);
  },
};

export const removeAllowance: Command = {
  summary: "Ask again for one entry of that list",
  operands: ["<number>"],
  flags: [],
  run: async ([number = ""]) => print(await removeAllowed(number)),
};
