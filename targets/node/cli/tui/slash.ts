import { ulid } from "ulid";
import { TITLE_ENTRIES, titleOf } from "../../../../src/core/view/replay.js";
import { undoTurn } from "../../../../src/tools/index.js";
import { localFiles } from "../../files.js";
import { usageError } from "../exit.js";
import type { Tui } from "./tui.js";

interface Slash {
  operand?: string;
  help: string;
  /** Returns what to show. */
  run(tui: Tui, operand: string): Promise<string | void> | string | void;
}

const setting = (name: "model" | "approvals", help: string): Slash => ({
  operand: "[name]",
  help,
  async run({ agents, settings }, wanted) {
    // Looking for models takes time, and a mode must hold at once.
    const choices = name === "approvals" ? agents.modes : (await agents.choices()).model;
    if (!wanted)
      return choices.map((choice) => `${choice === settings[name] ? "*" : " "} ${choice}`).join("\n");
    const fitting = choices.includes(wanted)
      ? [wanted]
      : choices.filter((choice) => choice.toLowerCase().includes(wanted.toLowerCase()));
    if (fitting.length !== 1)
      throw usageError(`"${wanted}" fits ${fitting.length} of: ${choices.join(", ")}.`);
    settings[name] = fitting[0] as string;
    return `Now ${settings[name]}.`;
  },
});

export const SLASH_COMMANDS: Readonly<Record<string, Slash>> = {
  help: {
    help: "Show this",
    run: ({ keys }) =>
      [
        ...Object.entries(SLASH_COMMANDS).map(
          ([name, { operand = "", help }]) => `${`/${name} ${operand}`.padEnd(20)}${help}`,
        ),
        "",
        `Keys: ${Object.entries(keys)
          .map((binding) => binding.join(" "))
          .join(", ")}. Change them under "keys" in config.yaml.`,
      ].join("\n"),
  },
  undo: {
    help: "Take back the file changes of the latest turn",
    run: async ({ store, thread }) =>
      `Restored ${(await undoTurn(store, thread, localFiles("."))).join(", ")}.`,
  },
  model: setting("model", "List the models and profiles, or switch"),
  approvals: setting("approvals", "Ask, allow all, or read only"),
  new: { help: "Begin a new thread", run: (tui) => tui.open(ulid()) },
  threads: {
    operand: "[number]",
    help: "List the latest threads, or go to one",
    async run(tui, number) {
      const threads = (await tui.store.list({ limit: 15 })).map(({ thread }) => thread);
      const chosen = threads[Number(number) - 1];
      if (chosen) return tui.open(chosen);
      const titles = await Promise.all(
        threads.map(async (thread) => titleOf(await tui.store.read(thread, TITLE_ENTRIES)) || thread),
      );
      return titles.map((title, index) => `${index + 1}. ${title}`).join("\n") || "There are none yet.";
    },
  },
  resume: { help: "Go on with a turn that paused or stopped", run: (tui) => tui.turn() },
  compact: {
    help: "Shorten the prompt now",
    run: async ({ agents, settings, thread }) =>
      (await agents.agentFor(settings))
        .chat(thread)
        .compact()
        .then(() => "Compacted."),
  },
  exit: { help: "Leave", run: (tui) => tui.leave() },
};
