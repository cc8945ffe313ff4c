import type { JsonObject } from "../../../core/json.js";
import type { Message } from "../../../core/ports/message.js";
import type { ToolSpec } from "../../../core/ports/model.js";
import { spacedJson } from "./spaced-json.js";

type Call = readonly [name: string, args: JsonObject, result: string];

interface Example {
  question: string;
  /** The calls of each reply before the answer. */
  steps: readonly (readonly Call[])[];
  answer: string;
}

const READING: Example = {
  question: "What colour does example.txt name?",
  steps: [[["read_file", { path: "example.txt" }, "colour = teal"]]],
  answer: "It names teal.",
};

const EDITING: Example = {
  question: "Make the size in example.txt 5, and add the line shape = round",
  steps: [
    [["read_file", { path: "example.txt" }, "colour = teal\nsize = 2"]],
    [
      [
        "edit_file",
        { path: "example.txt", old_text: "size = 2", new_text: "size = 5\nshape = round" },
        "Edited example.txt.",
      ],
    ],
  ],
  answer: "I changed the size and added the line.",
};

const COMPARING: Example = {
  question: "Is the jug or the pot heavier?",
  steps: [
    [
      ["read_file", { path: "jug.txt" }, "glass, 2 kg"],
      ["read_file", { path: "pot.txt" }, "iron, 6 kg"],
    ],
  ],
  answer: "The jug has 2 kg and the pot has 6 kg, so the pot is heavier.",
};

const COUNTING: Example = {
  question: "How many letters has the word teal?",
  steps: [[["count_letters", { word: "teal" }, "4"]]],
  answer: "It has 4 letters.",
};

/** A small model that has seen only calls makes one for every question. */
const NO_CALL: Example = {
  question: "Which word rhymes with teal?",
  steps: [],
  answer: "The tools do not cover that. Seal rhymes with teal.",
};

/** The first whose tools are all on offer is shown. */
const LESSONS = [
  [READING, EDITING, COMPARING, NO_CALL],
  [NO_CALL, READING],
];

/**
 * Questions with their calls, results and answers. Small models follow these where they ignore an
 * instruction. They show the file tools if those are offered. Otherwise they show a tool that is not on
 * offer, so that a model which copies it runs nothing, and no invented result passes for a real tool's.
 */
export function exampleExchanges(tools: readonly ToolSpec[]): Message[] {
  const isOffered = ([name, args]: Call) => {
    const fields = tools.find((tool) => tool.name === name)?.parameters.properties ?? {};
    return Object.keys(args).every((key) => Object.hasOwn(fields as object, key));
  };
  const lesson = LESSONS.find((examples) => examples.every(({ steps }) => steps.flat().every(isOffered)));
  return (lesson ?? [COUNTING, NO_CALL]).flatMap(messagesOf);
}

function messagesOf({ question, steps, answer }: Example): Message[] {
  const work = steps.flatMap((calls): Message[] => [
    {
      role: "assistant",
      parts: calls.map(([name, args]) => ({ type: "tool_call", id: "", name, arguments: spacedJson(args) })),
    },
    {
      role: "tool",
      parts: calls.map(([name, , text]) => ({ type: "tool_result", id: "", name, text, isError: false })),
    },
  ]);
  return [
    { role: "user", parts: [{ type: "text", text: question }] },
    ...work,
    { role: "assistant", parts: [{ type: "text", text: answer }] },
  ];
}
