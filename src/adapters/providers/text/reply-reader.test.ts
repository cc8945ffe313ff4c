import { describe, expect, test } from "vitest";
import { callsOf, textOf } from "../../../core/ports/message.js";
import { damagedText, roundsOf, seeded } from "../../../core/random.fixture.js";
import { randomCuts, TOOLS } from "../wire.fixture.js";
import { ReplyReader } from "./reply-reader.js";

function read(deltas, options = {}, request = { tools: TOOLS }) {
  const streamed = { content: "", thinking: "" };
  const reader = new ReplyReader(request, (type, text) => (streamed[type] += text), options);
  for (const delta of deltas) reader.push(delta);
  const parts = reader.end();
  expect(streamed.content).toBe(textOf(parts));
  expect(streamed.thinking.trim()).toBe(textOf(parts, "thinking").trim());
  return {
    text: textOf(parts),
    thinking: textOf(parts, "thinking"),
    calls: callsOf(parts).map((call) => `${call.name} ${call.arguments}`),
  };
}

const OSLO = '{"name": "get_weather", "arguments": {"city": "Oslo"}}';
const oslo = 'get_weather {"city": "Oslo"}';
const notes = "list_notes {}";

// biome-ignore format: one case a line
const CASES = [
  ["Hermes", `Looking.\n<tool_call>\n${OSLO}\n</tool_call>`, { text: "Looking.\n", calls: [oslo] }],
  ["Hermes with CRLF and prose after", `<tool_call>\r\n${OSLO}\r\n</tool_call>\r\nDone.`, { text: "Done.", calls: [oslo] }],
  ["Hermes without its closing tag", `<tool_call>${OSLO}`, { calls: [oslo] }],
  ["a closing tag inside a value", '<tool_call>{"name":"read_file","arguments":{"path":"</tool_call>"}}</tool_call>', { calls: ['read_file {"path":"</tool_call>"}'] }],
  ["arguments before the name", '<tool_call>{"arguments":{"name":"a"},"name":"read_file"}', { calls: ['read_file {"name":"a"}'] }],
  ["arguments as a string", '<tool_call>{"name":"read_file","arguments":"{\\"path\\":\\"a\\"}"}', { calls: ['read_file {"path":"a"}'] }],
  ["no arguments", '<tool_call>{"name":"list_notes"}</tool_call>', { calls: [notes] }],
  ["a tagged call to an unknown tool", '<tool_call>{"name":"nope","arguments":{}}</tool_call>', { calls: ["nope {}"] }],
  ["malformed arguments", '<tool_call>{"name":"get_weather","arguments":{city: Oslo}}</tool_call>', { calls: ["get_weather {city: Oslo}"] }],
  ["an unfinished call", '<tool_call>{"name":"list_notes"', { calls: ['list_notes {"name":"list_notes" is not a call'] }],
  ["Qwen XML", "<tool_call>\n<function=get_weather>\n<parameter=city>\n123\n</parameter>\n<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>", { calls: ['get_weather {"city":"123","days":3}'] }],
  ["Qwen XML without its wrapper, with CRLF", "<function=read_file>\r\n<parameter=path>\r\n a\r\nb\r\n</parameter>\r\n</function>\r\n</tool_call>", { calls: ['read_file {"path":" a\\r\\nb"}'] }],
  ["Qwen XML with unclosed parameters", "<function=get_weather>\n<parameter=city>\nOslo\n<parameter=days>\n2\n</function>", { calls: ['get_weather {"city":"Oslo","days":2}'] }],
  ["Qwen XML cut in a value", "<function=read_file>\n<parameter=path>\na", { calls: ["read_file <function=read_file><parameter=path>\na"] }],
  ["Qwen XML without parameters", "<function=list_notes>\n</function>", { calls: [notes] }],
  ["Llama's function tag", '<function=get_weather>{"city": "Oslo"}</function>', { calls: [oslo] }],
  ["Llama's python tag", `<|python_tag|>${OSLO}; {"name":"list_notes","parameters":{}}`, { calls: [oslo, notes] }],
  ["bare JSON", `\n${OSLO}\n{"type":"function","function":{"name":"list_notes","arguments":{}}}\n`, { calls: [oslo, notes] }],
  ["Llama's end token", `${OSLO}<|eom_id|>`, { calls: [oslo] }],
  ["a fence inside the tag", `<tool_call>\n\`\`\`json\n${OSLO}\n\`\`\`\n</tool_call>`, { calls: [oslo] }],
  ["a bare list over several lines", `[\n  ${OSLO}\n]`, { calls: [oslo] }],
  ["a bare list", `[${OSLO}]`, { calls: [oslo] }],
  ["Mistral's list", `[TOOL_CALLS][${OSLO}]`, { calls: [oslo] }],
  ["Mistral's names", '[TOOL_CALLS]get_weather[ARGS]{"city": "Oslo"}[TOOL_CALLS]list_notes{}', { calls: [oslo, notes] }],
  ["a harmony call", '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{"city": "Oslo"}<|call|>', { thinking: "Hm.", calls: [oslo] }],
  ["a harmony call addressed in its role", "<|start|>assistant to=functions.list_notes<|channel|>commentary json<|message|>{}", { calls: [notes] }],
  ["a harmony answer", "<|channel|>final<|message|>Hi.<|return|>", { text: "Hi." }],
  ["think tags", "<think>\nHm.</think>\n\nHi.", { thinking: "Hm.", text: "Hi." }],
  ["Mistral's think tags", `[THINK]Hm.[/THINK]${OSLO}`, { thinking: "Hm.", calls: [oslo] }],
  ["empty thinking", "<think>\n\n</think>\n\nHi.", { text: "Hi." }],
  ["a call mentioned while thinking", `<think>\`<tool_call>${OSLO}</think>No.`, { thinking: `\`<tool_call>${OSLO}`, text: "No." }],
  ["a reply that starts in thinking", "Hm.</think>Hi.", { thinking: "Hm.", text: "Hi." }, { startsInThinking: true }],
  ["a fenced call, where opted in", `\`\`\`json\n${OSLO}\n\`\`\`\n`, { calls: [oslo] }, { fencedCalls: true }],
  ["a call after a fence", `\`\`\`\na\n\`\`\`\n<tool_call>${OSLO}`, { text: "```\na\n```\n", calls: [oslo] }],
  ["a call after a stray backtick", `A \` b\n<tool_call>${OSLO}`, { text: "A ` b\n", calls: [oslo] }],
  ["an invented tool, where prompted", '{"name": "nope", "arguments": {}}', { calls: ["nope {}"] }, { prompted: true }],
  ["data with a name, where prompted", '{"name": "Ada"}', { text: '{"name": "Ada"}' }, { prompted: true }],
  ["arguments beside the name", '<tool_call>{"name": "read_file", "path": "a"}', { calls: ['read_file {"name": "read_file", "path": "a"} is not a call'] }],
  ["arguments as a list", '<tool_call>{"name": "read_file", "arguments": ["a"]}', { calls: ['read_file {"name": "read_file", "arguments": ["a"]} is not a call'] }],
  ["bare JSON after prose, where prompted", `Looking.\n${OSLO}`, { text: "Looking.\n", calls: [oslo] }, { prompted: true }],
];

const PROSE = [
  `\`\`\`json\n${OSLO}\n\`\`\``,
  `Like so:\n~~~\n<tool_call>${OSLO}</tool_call>\n~~~`,
  `\`\`\`\`md\n\`\`\`\n<tool_call>${OSLO}\n\`\`\`\n\`\`\`\``,
  `\`\`\`js\nlog("\`\`\`");\n<tool_call>${OSLO}\n\`\`\``,
  `Write \`<tool_call>${OSLO}</tool_call>\` for that.`,
  "The <tool_call> tag, <think>, </think>, <|channel|> and [TOOL_CALLS] are markers.",
  `Send this:\n${OSLO}`,
  `${OSLO} is what you would send.`,
  '{"name": "get_weather", "description": "Forecast", "parameters": {"type": "object"}}',
  '{"name": "Ada"}',
  "Qwen opens a call with <function=read_file> and then lists the parameters.",
  "[1] a < b, [x](y) {",
];

describe("a reply in text", () => {
  test.each(CASES)("%s", (_, text, expected, options) => {
    for (const deltas of [[text], text]) {
      expect(read(deltas, options)).toEqual({ text: "", thinking: "", calls: [], ...expected });
    }
  });

  test.each(PROSE)("stays prose: %s", (text) => {
    for (const deltas of [[text], text]) expect(read(deltas)).toEqual({ text, thinking: "", calls: [] });
  });

  test("streams prose before the reply ends", () => {
    let streamed = "";
    const reader = new ReplyReader({ tools: TOOLS }, (_, text) => (streamed += text));
    const text = "[A link](a), a < b, {c} and\n```js\n{}\n```\nmore.";
    for (const char of text) reader.push(char);
    expect(streamed).toBe(text);
  });

  test("holds no call when no tool may be called", () => {
    const text = `<tool_call>${OSLO}`;
    expect(read([text], {}, { tools: [] }).text).toBe(text);
    expect(read([text], {}, { tools: TOOLS, output: {} }).text).toBe(text);
  });

  test("reads the same however it is cut, damaged or not", () => {
    const choices = seeded(1);
    const random = choices.below;
    const pieces = [...CASES.map(([, text]) => text), ...PROSE].flatMap((text) => text.split(/(?=[<`[\n])/));
    for (let round = 0; round < roundsOf(3000); round++) {
      const whole = Array.from({ length: 1 + random(8) }, () => pieces[random(pieces.length)]).join("");
      const text = round % 2 ? damagedText(whole, choices) : whole;
      const options = { prompted: !random(3), fencedCalls: !random(3), startsInThinking: !random(6) };
      expect(read(randomCuts(text, random), options), text).toEqual(read([text], options));
    }
  });
});
