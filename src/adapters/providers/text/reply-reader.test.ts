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
  // Thinking with no opening tag is known for that only at its closing tag, so it was streamed as content.
  const unopened = streamed.content.slice(0, streamed.content.length - textOf(parts).length);
  expect(streamed.content).toBe(unopened + textOf(parts));
  expect((unopened + streamed.thinking).trim()).toBe(textOf(parts, "thinking").trim());
  return {
    text: textOf(parts),
    thinking: textOf(parts, "thinking"),
    calls: callsOf(parts).map((call) => `${call.name} ${call.arguments}`),
  };
}

const OSLO = '{"name": "get_weather", "arguments": {"city": "Oslo"}}';
const oslo = 'get_weather {"city": "Oslo"}';
const twoDays = 'get_weather {"city":"Oslo","days":2}';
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
  ["Qwen XML cut in a value", "<function=read_file>\n<parameter=path>\na", { calls: ["read_file <parameter=path>\na is not a call"] }],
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
  ["GLM", "<tool_call>get_weather\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n<arg_key>days</arg_key><arg_value>2</arg_value>\n</tool_call>\n<tool_call>list_notes</tool_call>", { calls: [twoDays, notes] }],
  ["Gemma", '<|tool_call>call:get_weather{city:<|"|>Oslo<|"|>,days:2}<tool_call|><|tool_call>call:list_notes{}<tool_call|>', { calls: [twoDays, notes] }],
  ["Gemma with nested values", '<|tool_call>call:f{a:{b:[<|"|>x"},<|"|>,true]}}<tool_call|>', { calls: ['f {"a":{"b":["x\\"},",true]}}'] }],
  ["LFM", `<|tool_call_start|>[get_weather(city='Oslo', days=2), list_notes()]<|tool_call_end|>Looking.`, { text: "Looking.", calls: [twoDays, notes] }],
  ["LFM with escapes and Python's words", `<|tool_call_start|>[f(a="x\\n\\")]", b=[True, None])]`, { calls: ['f {"a":"x\\n\\")]","b":[true, null]}'] }],
  ["Gemma with arguments that have no names", '<|tool_call>call:get_weather{<|"|>Oslo<|"|>}', { calls: ['get_weather <|"|>Oslo<|"|>} is not a call'] }],
  ["LFM with arguments that have no names", '<|tool_call_start|>[get_weather("Oslo")]', { calls: ['get_weather "Oslo")] is not a call'] }],
  ["Kimi", '<|tool_calls_section_begin|><|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>{"city": "Oslo"}<|tool_call_end|><|tool_call_begin|>functions.list_notes:1<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>', { calls: [oslo, notes] }],
  ["MiniMax", '<minimax:tool_call>\n<invoke name="get_weather">\n<parameter name="city">Oslo</parameter>\n<parameter name="days">2</parameter>\n</invoke>\n<invoke name="list_notes">\n</invoke>\n</minimax:tool_call>', { calls: [twoDays, notes] }],
  ["DeepSeek's DSML, which says what is text", '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="f">\n<｜DSML｜parameter name="a" string="true">2</｜DSML｜parameter>\n<｜DSML｜parameter name="b" string="false">2</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>', { calls: ['f {"a":"2","b":2}'] }],
  ["DeepSeek V3", '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>get_weather<｜tool▁sep｜>{"city": "Oslo"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>', { calls: [oslo] }],
  ["DeepSeek R1", '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>get_weather\n```json\n{"city": "Oslo"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>', { calls: [oslo] }],
  ["DSML without its section", '<｜DSML｜invoke name="list_notes">\n</｜DSML｜invoke>', { calls: [notes] }],
  ["Gemma with quoted keys, and the token that awaits a result", '<|tool_call>call:f{"a": 1}<tool_call|><|tool_response>', { calls: ['f {"a":1}'] }],
  ["Kimi with a bare name", "<|tool_calls_section_begin|><|tool_call_begin|>list_notes:0<|tool_call_argument_begin|>{}", { calls: [notes] }],
  ["LFM with JSON", `<|tool_call_start|>[${OSLO}]<|tool_call_end|>`, { calls: [oslo] }],
  ["thinking that ends after a sentence and a space", "Hm. </think>Hi.", { thinking: "Hm. ", text: "Hi." }],
  ["Gemma's thoughts", "<|channel>thought\nHm.<channel|>Hi.", { thinking: "Hm.", text: "Hi." }],
  ["thinking that the template opened", `Hm.\n</think>\n\nHi.\n<tool_call>${OSLO}`, { thinking: "Hm.\n", text: "Hi.\n", calls: [oslo] }],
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
  "It ends with </think> and then answers.",
  "Like so:\n<think>\nHm.\n</think>\nHi.",
  '{"tag": "a</think>"}',
  "Put it between <tool_call>tags</tool_call>, or after <tool_call> alone",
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
