import type { JsonObject } from "../../../core/json.js";
import type { Message } from "../../../core/ports/message.js";
import type { ToolSpec } from "../../../core/ports/model.js";
import { spacedJson } from "./spaced-json.js";

interface Example {
  question: string;
  call?: { name: string; args: JsonObject; result: string };
  answer: string;
}

const READING: Example = {
  question: "What colour does example.txt name?",
  call: { name: "read_file", args: { path: "example.txt" }, result: "colour = teal" },
  answer: "It names teal.",
};

const COUNTING: Example = {
  question: "How many letters has the word teal?",
  call: { name: "count_letters", args: { word: "teal" }, result: "4" },
  answer: "It has 4 letters.",
};

/** A small model that has seen only calls makes one for every question. */
const NO_CALL: Example = {
  question: "Which word rhymes with teal?",
  answer: "The tools do not cover that. Seal rhymes with teal.",
};

/**
 * Questions with their calls, results and answers. Small models follow these where they ignore an
 * instruction. They show `read_file` if that is offered. Otherwise they show a tool that is not on offer,
 * so that a model which copies it runs nothing, and no invented result passes for a real tool's.
 */
export function exampleExchanges(tools: readonly ToolSpec[]): Message[] {
  const isOffered = ({ call }: Example) => {
    const fields = tools.find(({ name }) => name === call?.name)?.parameters.properties ?? {};
    return Object.keys(call?.args ?? {}).every((key) => Object.hasOwn(fields as object, key));
  };
  return (isOffered(READING) ? [NO_CALL, READING] : [COUNTING, NO_CALL]).flatMap(messagesOf);
}

function messagesOf({ question, call, answer }: Example): Message[] {
  const messages: Message[] = [{ role: "user", parts: [{ type: "text", text: question }] }];
  if (call) {
    const { name, args, result } = call;
    messages.push(
      { role: "assistant", parts: [{ type: "tool_call", id: "", name, arguments: spacedJson(args) }] },
      { role: "tool", parts: [{ type: "tool_result", id: "", name, text: result, isError: false }] },
    );
  }
  return [...messages, { role: "assistant", parts: [{ type: "text", text: answer }] }];
}
