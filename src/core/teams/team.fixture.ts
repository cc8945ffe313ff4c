import { scriptedModel } from "../../testing/index.js";
import { VictorError } from "../errors.js";

export const DOWN = new VictorError("model_failed", "The model is down.");

/**
 * A model that answers as the member whom the prompt addresses. A line is text, JSON, an error, or a
 * function of the prompt. With `tool`, a member that has it calls it first.
 */
export function cast(lines, tool?: string) {
  return scriptedModel(({ messages, tools }) => {
    const prompt = messages[0].parts[0].text;
    const id = /^You are ([^.,]+)/.exec(prompt)?.[1] ?? "stranger";
    const line = typeof lines[id] === "function" ? lines[id](prompt) : lines[id];
    if (line instanceof Error) throw line;
    if (messages.length === 1 && tools.some(({ name }) => name === tool))
      return { calls: [{ name: tool, args: { id } }] };
    return {
      text: typeof line === "string" ? line : JSON.stringify(line),
      usage: { inputTokens: 10, outputTokens: 1 },
    };
  });
}

/** From words such as "a", or "boss:supervisor". */
export const membersOf = (words: string) =>
  words.split(" ").map((word) => ({ id: word.split(":")[0], teamRole: word.split(":")[1] }));

export const divide =
  (...ids) =>
  (prompt) =>
    prompt.includes("Divide the task")
      ? { parts: ids.map((member) => ({ member, task: `Part of ${member}` })) }
      : `Sum of ${prompt.match(/(?<=^\[)\w+/gm)}`;

export const vote = (key, answer = `It is ${key}`) => ({ answer, key });
