// How often a small model's first reply runs exactly the right calls, on a real llama.cpp server.
import { bfclCases, isRight } from "./models/bfcl.mjs";
import { rightByKind, runCases } from "./models/cases.mjs";
import { startLlamaCpp } from "./models/fixtures.mjs";

const MODEL = process.env.BENCH_MODEL ?? "granite-350m";
/** Its template has no tools, so the AI SDK needs another. */
const NEEDS_TEMPLATE = MODEL.startsWith("smollm2");
const SLOTS = 4;
const SETTINGS = { temperature: 0, maxOutputTokens: 400 };

/** Each gives the model one step, calls `ran` from every tool that runs, and returns the reply's text. */
const LIBRARIES = {
  async victor(baseURL, { question, tools }, ran) {
    const { Agent, jsonSchema, tool } = await import("../dist/src/index.js");
    const { llamacpp } = await import("../dist/src/adapters/providers/index.js");
    const agent = new Agent({
      model: llamacpp(MODEL, { baseURL }),
      tools: tools.map(({ name, description, schema }) =>
        tool({ name, description, input: jsonSchema(schema), execute: (args) => ran(name, args) }),
      ),
      maxSteps: 1,
      ...SETTINGS,
    });
    return (await agent.run(question)).text;
  },
  async "ai-sdk"(baseURL, { question, tools }, ran) {
    const { generateText, jsonSchema, tool } = await import("ai");
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    const entries = tools.map(({ name, description, schema }) => [
      name,
      tool({ description, inputSchema: jsonSchema(schema), execute: (args) => ran(name, args) }),
    ]);
    const model = createOpenAICompatible({ name: "llamacpp", baseURL: `${baseURL}/v1` })(MODEL);
    return (await generateText({ model, tools: Object.fromEntries(entries), prompt: question, ...SETTINGS }))
      .text;
  },
};

export const subjects = Object.keys(LIBRARIES);

export async function measure(subject) {
  const template =
    subject === "ai-sdk" && NEEDS_TEMPLATE ? ["--chat-template-file", process.env.CHAT_TEMPLATE] : [];
  if (template.includes(undefined)) throw new Error("Set CHAT_TEMPLATE to a Hermes-style template's file.");
  const args = [...template, "-np", String(SLOTS)];
  const server = await startLlamaCpp({ model: MODEL, contextWindow: 2048 * SLOTS, args });
  const run = async (item) => {
    const calls = [];
    const text = await LIBRARIES[subject](server.baseURL, item, (name, args) =>
      calls.push({ name, args }),
    ).catch((error) => `Failed: ${error.message}`);
    return { right: isRight(calls, item.expected), calls, text };
  };
  const outcomes = await runCases(`calls-${MODEL}-${subject}`, bfclCases(), run, { atOnce: SLOTS }).finally(
    server.stop,
  );
  const wrong = outcomes.filter(({ right }) => !right);
  return {
    cases: outcomes.length,
    ...rightByKind(outcomes),
    errors: wrong.length,
    "false calls": wrong.filter(({ kind }) => kind === "irrelevance").length,
    "failed requests": outcomes.filter(({ text }) => text.startsWith("Failed: ")).length,
  };
}

export const targets = ({ victor, "ai-sdk": peer }) => [
  ["errors, as a share of the AI SDK's", victor.errors / peer.errors, "<=", 0.99],
  [
    "the same, where a tool fits",
    (victor.errors - victor["false calls"]) / (peer.errors - peer["false calls"]),
    "<=",
    0.99,
  ],
  ["false calls", victor["false calls"], "<=", peer["false calls"]],
];
