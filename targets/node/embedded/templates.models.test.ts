// Other people's chat templates, as they are and with their tags renamed.
import { describe, expect, test } from "vitest";
import { ChatTemplate } from "../../../src/adapters/providers/format/chat-template.js";
import { sharedStart } from "../../../src/adapters/providers/format/pieces.js";
import { chatFormat } from "../../../src/adapters/providers/index.js";
import { callsOf, textOf } from "../../../src/core/ports/message.js";
import { collectedTemplates } from "./templates.fixture.js";

const TOOLS = [
  {
    name: "book_ferry",
    description: "Books a ferry.",
    parameters: {
      type: "object",
      properties: {
        port: { type: "string", description: "Where it leaves" },
        code: { type: "string" },
        seats: { type: "integer", minimum: 1 },
        cabin: { type: "boolean" },
        deck: { type: "string", enum: ["upper", "lower"] },
        note: { anyOf: [{ type: "string" }, { type: "null" }] },
        items: { type: "array", items: { type: "string" } },
        car: { type: "object", properties: { length: { type: "number" }, plate: { type: "string" } } },
      },
      required: ["port"],
    },
  },
  { name: "list-ports", description: "Lists the ports.", parameters: { type: "object", properties: {} } },
];
const FLAT = {
  port: "Bodø",
  code: "0042",
  seats: 2,
  cabin: true,
  note: `It's "late", (so) f('x'), {a}\n  <b>C:\\new</b> 🚢`,
};
const NESTED = { port: "Kiel", items: ["bike", "dog, small"], car: { length: 4.5, plate: "KI 1" } };

const callOf = (args, name = "book_ferry") => ({ id: `call${name.length}0000`.slice(0, 9), name, args });
const user = (text) => ({ role: "user", parts: [{ type: "text", text }] });
const exchange = (calls, ...before) => [
  {
    role: "assistant",
    parts: [
      ...before,
      ...calls.map(({ name, args }, id) => ({
        type: "tool_call",
        id: `call_${id}`,
        name,
        arguments: JSON.stringify(args),
      })),
    ],
  },
  {
    role: "tool",
    parts: calls.map(({ name }, id) => ({
      type: "tool_result",
      id: `call_${id}`,
      name,
      text: `outcome${id}`,
    })),
  },
];
const readCalls = (parts) =>
  callsOf(parts).map(({ name, arguments: json }) => ({ name, args: JSON.parse(json) }));

/** Changes each tag that has one of these words, so that none of the common forms would read it. */
const renamed = (source) =>
  source.replace(/<\/?[|｜]?[\w:▁|｜]{3,40}(?=[>= {])|\[\/?[A-Z_]{4,}\]/g, (tag) =>
    tag.replace(/tool|call|function|invoke|param|arg|think|thought|channel|action|dsml/gi, (word) =>
      [...word].reverse().join(""),
    ),
  );

async function* bytesOf(text) {
  for (const byte of new TextEncoder().encode(text)) yield Uint8Array.of(byte);
}

const templates = Object.entries(collectedTemplates());
const withTools = templates.filter(([, source]) => chatFormat(source).hasTools);

test("the templates without tools are known, and get them in the system prompt", () => {
  const without = templates.filter((own) => !withTools.includes(own));
  expect(without.map(([name]) => name).sort()).toEqual([
    "HuggingFaceTB-SmolLM3-3B",
    "deepseek-ai-DeepSeek-R1-Distill-Llama-8B",
    "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B",
    "deepseek-ai-DeepSeek-V3.1",
    "google-gemma-2-2b-it",
    "llama-cpp-rwkv-world",
    "microsoft-Phi-3.5-mini-instruct",
  ]);
  for (const [, source] of without)
    expect(
      chatFormat(source).render({ messages: [user("Go."), ...exchange([callOf(NESTED)])], tools: TOOLS }),
    ).toMatch(/Books a ferry.*Go\..*Kiel.*outcome0/s);
});

test("gpt-oss's call is read in the order in which the model writes it, and Gemma 4's turn stays open", () => {
  const formatOf = (name) => chatFormat(collectedTemplates()[name]);
  const reply = '<|channel|>commentary to=functions.book_ferry <|constrain|>json<|message|>{"port": "Kiel"}';
  expect(readCalls(formatOf("openai-gpt-oss-120b").read(reply, TOOLS))).toEqual([
    { name: "book_ferry", args: { port: "Kiel" } },
  ]);
  const messages = [user("Go."), ...exchange([callOf(FLAT)], { type: "text", text: "Looking." })];
  expect(
    formatOf("google-gemma-4-31B-it").render({ messages, tools: TOOLS }).split("outcome0")[1],
  ).not.toContain("<turn|>");
});

describe.each(
  withTools.flatMap(([name, source]) => [
    [name, source],
    [`${name}, renamed`, renamed(source)],
  ]),
)("%s", (name, source) => {
  const format = chatFormat(source, { bosToken: "<s>", eosToken: "</s>" });
  const template = new ChatTemplate(source, "<s>", "</s>");

  /** What the template writes for a reply, after the prompt. If it drops calls, that is what we write for them. */
  function written(reply) {
    if (reply.calls && !template.showsCalls) {
      const [prompt, longer] = [[], exchange(reply.calls)].map((more) =>
        format.render({ messages: [user("Go."), ...more], tools: TOOLS }),
      );
      return longer.slice(prompt.length, longer.indexOf(format.markup.endings[0], prompt.length));
    }
    const text = template.after([template.messageOf(reply)], { tools: TOOLS });
    return text.slice(sharedStart(text, template.after([], { asks: true })).length);
  }

  async function read(reply) {
    const text = written(reply);
    const parts = format.read(text, TOOLS);
    expect(await format.read(bytesOf(text), TOOLS), text).toEqual(parts);
    return parts;
  }

  test("renders tools, and a history of calls with thinking and text", () => {
    const said = [
      { type: "thinking", text: "Hm." },
      { type: "text", text: "Looking." },
    ];
    const messages = [user("Go."), ...exchange([callOf(NESTED), callOf({ port: "Riga" })], ...said)];
    for (const more of [[], [user("And then?")]]) {
      const prompt = format.render({ system: "Be brief.", messages: [...messages, ...more], tools: TOOLS });
      for (const word of [
        "Be brief.",
        "Books a ferry",
        "list-ports",
        "seats",
        "Kiel",
        "dog, small",
        "Riga",
        "outcome0",
        "outcome1",
      ])
        expect(prompt).toContain(word);
      expect(prompt).not.toMatch(/\[object |undefined/);
    }
  });

  test("reads calls, whole and byte by byte", async () => {
    const lists = [[callOf(FLAT)], [callOf({}, "list-ports")]];
    if (template.showsTwoCalls)
      lists.push([callOf(FLAT), callOf({}, "list-ports"), callOf({ port: "Riga" })]);
    for (const calls of lists) {
      const parts = await read({ calls });
      expect(readCalls(parts), written({ calls })).toEqual(calls.map(({ name, args }) => ({ name, args })));
      expect(textOf(parts).trim()).toBe("");
    }
  });

  test("reads lists and objects, or refuses the call", async () => {
    const parts = await read({ calls: [callOf(NESTED)] });
    if (name.startsWith("MiniMax-M3")) expect(callsOf(parts)[0].arguments).toMatch(/is not a call$/);
    else expect(readCalls(parts)).toEqual([{ name: "book_ferry", args: NESTED }]);
  });

  test("tells thinking from the answer", async () => {
    for (const reply of [{ text: "At nine." }, { calls: [callOf(FLAT)] }]) {
      const whole = { thinking: "They want a boat.", ...reply };
      const parts = await read(whole);
      expect(textOf(parts).trim(), written(whole)).toBe(reply.text ?? "");
      expect(textOf(parts, "thinking").trim()).toBe(written(whole).includes("a boat") ? whole.thinking : "");
      expect(callsOf(parts)).toHaveLength(reply.calls ? 1 : 0);
    }
  });
});
