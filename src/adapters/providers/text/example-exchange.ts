import type { JsonObject } from "../../../core/json.js";
import type { Message } from "../../../core/ports/message.js";
import type { ToolSpec } from "../../../core/ports/model.js";

/**
 * A question, a call, its result and the answer. Small models follow this where they ignore an instruction.
 * It shows `read_file` if that is offered. Otherwise it shows a tool that is not on offer, so that
 * a model which copies it runs nothing, and no invented result passes for a real tool's.
 */
export function exampleExchange(tools: readonly ToolSpec[]): Message[] {
  const readsFiles = tools.some(
    ({ name, parameters }) => name === "read_file" && (parameters.properties as JsonObject | undefined)?.path,
  );
  const { question, name, args, result, answer } = readsFiles ? READING : COUNTING;
  return [
    { role: "user", parts: [{ type: "text", text: question }] },
    { role: "assistant", parts: [{ type: "tool_call", id: "", name, arguments: args }] },
    { role: "tool", parts: [{ type: "tool_result", id: "", name, text: result, isError: false }] },
    { role: "assistant", parts: [{ type: "text", text: answer }] },
  ];
}

const READING = {
  question: "What colour does example.txt name?",
  name: "read_file",
  args: '{"path": "example.txt"}',
  result: "colour = teal",
  answer: "It names teal.",
};

const COUNTING = {
  question: "How many letters has the word teal?",
  name: "count_letters",
  args: '{"word": "teal"}',
  result: "4",
  answer: "It has 4 letters.",
};
