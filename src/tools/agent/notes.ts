// What an agent keeps beside its prompt. It is stored with the thread, so it outlasts compaction.
import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { maybeText, whole } from "../kit.js";

type Task = { text: string; isDone: boolean };

export function notesTool(): Tool {
  return tool({
    name: "notes",
    description: "Save text under a name, or read that note. With no name, list the notes.",
    input: v.object({ name: maybeText(), text: maybeText() }),
    effects: ["write"],
    idempotent: true,
    async execute({ name, text }, ctx) {
      const state = ctx.state("conversation");
      if (text !== undefined) {
        if (!name) throw invalidArgument("A note needs a name.");
        await state.set(`victor.note:${name}`, text);
        await state.update<string[]>("victor.notes", (names = []) => [...new Set([...names, name])]);
        return `Saved ${name}.`;
      }
      const note = name ? await state.get<string>(`victor.note:${name}`) : undefined;
      return note ?? `The notes are: ${(await state.get<string[]>("victor.notes"))?.join(", ") ?? "none"}`;
    },
  });
}

export function tasksTool(): Tool {
  return tool({
    name: "tasks",
    description: "Add tasks to your list, or mark their numbers done. Gives the list.",
    input: v.object({ add: v.optional(v.array(v.string())), done: v.optional(v.array(whole())) }),
    effects: ["write"],
    idempotent: true,
    async execute({ add = [], done = [] }, ctx) {
      const tasks = await ctx.state("conversation").update<Task[]>("victor.tasks", (old = []) => {
        const all = [...old, ...add.map((text) => ({ text, isDone: false }))];
        const unknown = done.find((number) => !all[number - 1]);
        if (unknown !== undefined)
          throw invalidArgument(`There is no task ${unknown}, and nothing was changed.`);
        return all.map(({ text, isDone }, index) => ({ text, isDone: isDone || done.includes(index + 1) }));
      });
      return (
        tasks.map(({ text, isDone }, index) => `${index + 1}. [${isDone ? "x" : " "}] ${text}`).join("\n") ||
        "No tasks."
      );
    },
  });
}
