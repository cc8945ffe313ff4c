import { ulid } from "ulid";
import { titleOf } from "../../../../src/core/agent/stored/details.js";
import { readEntries } from "../../../../src/core/journal/lease.js";
import { getOwn } from "../../../../src/core/json.js";
import { undoTurn } from "../../../../src/tools/index.js";
import { localFiles } from "../../files.js";
import { listAllowed, removeAllowed } from "../allowed.js";
import { DIFF_STYLES } from "../approvals.js";
import { usageError } from "../exit.js";
import { oneLine } from "../terminal.js";
import { costOf, diffSince, messagesIn, rewind } from "./past.js";
import type { Tui } from "./tui.js";

interface Slash {
  operand?: string;
  help: string;
  /** Set if it may run while a turn does. */
  isQuick?: boolean;
  /** Returns what to show. */
  run(tui: Tui, operand: string): Promise<string | void> | string | void;
}

const entriesOf = ({ store, thread }: Tui) => readEntries(store, thread);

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
          ([name, { operand = "", help }]) => `${`/${name} ${operand}`.padEnd(26)}${help}`,
        ),
        `${"@file".padEnd(26)}Attach a file or a picture. Tab completes its name`,
        `${"!command".padEnd(26)}Run it, and send its output with your next message`,
        `${"!!command".padEnd(26)}Run it, and send nothing`,
        `${"!command &".padEnd(26)}Run it in the background`,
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
  diff: {
    help: "Show what this thread has changed in the files",
    async run(tui) {
      for (const line of (await diffSince(await entriesOf(tui))).split("\n"))
        tui.say(line, DIFF_STYLES[line.charAt(0)]);
    },
    isQuick: true,
  },
  cost: {
    help: "Show this thread's tokens and cost",
    run: async (tui) => costOf(await entriesOf(tui)),
    isQuick: true,
  },
  rewind: {
    operand: "[number]",
    help: "List your messages, or go back to before one, files too",
    async run(tui, number) {
      const messages = messagesIn(await entriesOf(tui));
      const chosen = messages[Number(number) - 1];
      if (number && !chosen) throw usageError(`This thread has no message "${number}". /rewind lists them.`);
      if (!chosen)
        return (
          messages.map(({ text }, index) => `${index + 1}. ${oneLine(text, 70)}`).join("\n") ||
          "There are none yet."
        );
      const { thread, restored, left } = await rewind(tui.store, tui.thread, chosen.from);
      await tui.open(thread);
      tui.editor.put(chosen.text);
      return `${restored.length ? `Restored ${restored.join(", ")}. ` : ""}${left.length ? `What commands did to ${left.join(", ")} stays. ` : ""}The earlier thread is still in /threads.`;
    },
  },
  plan: {
    operand: "[message]",
    help: "Turn the plan mode, which only reads, on or off, or ask for a plan",
    async run(tui, message) {
      const { settings } = tui;
      settings.plan = !!message || !settings.plan;
      if (message) return tui.turn((await tui.typed(message)).parts);
      return settings.plan
        ? "The agent now only reads, and answers with a plan. /plan ends that."
        : "The agent may change things again.";
    },
  },
  jobs: {
    operand: "[stop] [number]",
    help: "List the commands in the background, show one's output, or stop it",
    async run({ background }, operand) {
      if (!operand) return background.list();
      const [, stop, number] = /^(stop\s+)?(.*)$/is.exec(operand) ?? [];
      if (stop) await background.stop(Number(number));
      return background.report(Number(number), 4000);
    },
    isQuick: true,
  },
  allowed: {
    operand: "[remove number]",
    help: "List what is always allowed here, or take one back",
    run: (_, operand) =>
      /^remove\b/i.test(operand) ? removeAllowed(operand.slice(6).trim()) : listAllowed(),
    isQuick: true,
  },
  model: setting("model", "List the models and profiles, or switch"),
  approvals: { ...setting("approvals", "Ask, allow all, or read only"), isQuick: true },
  new: { help: "Begin a new thread", run: (tui) => tui.open(ulid()) },
  threads: {
    operand: "[number]",
    help: "List the latest threads, or go to one",
    async run(tui, number) {
      const threads = (await tui.store.list({ limit: 15 })).map(({ thread }) => thread);
      const chosen = threads[Number(number) - 1];
      if (chosen) return tui.open(chosen);
      const titles = await Promise.all(
        threads.map(async (thread) => (await titleOf(tui.store, thread)) || thread),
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

/** The command that a text names, if it is one. `name` is there for an unknown one too. */
export function slashIn(text: string): { name?: string; command?: Slash; operand: string } {
  const [, name, operand = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  return { name, command: name ? getOwn(SLASH_COMMANDS, name.toLowerCase()) : undefined, operand };
}
