import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HERMES_JINJA } from "../models/servers.fixture.js";
import { ChatTemplate } from "./chat-template.js";

const templateOf = (source) =>
  new ChatTemplate(source, { bosToken: "<s>", eosToken: "</s>", protect: (data) => data });
const user = (text) => ({ role: "user", parts: [{ type: "text", text }] });
const PLAIN = "{{ bos_token }}{% for m in messages %}[{{ m.role }}: {{ m.content }}]{% endfor %}";

test("finds out whether a template has tools", () => {
  expect(templateOf(PLAIN).hasTools).toBe(false);
  expect(templateOf(`{# no tools #}${PLAIN}`).hasTools).toBe(false);
  expect(templateOf(readFileSync(HERMES_JINJA, "utf8")).hasTools).toBe(true);
});

test("renders calls and results, and a longer conversation extends the shorter", () => {
  const template = templateOf(readFileSync(HERMES_JINJA, "utf8"));
  const tools = [{ name: "add", description: "Adds", parameters: { type: "object" } }];
  const messages = [
    user("Sum?"),
    { role: "assistant", parts: [{ type: "tool_call", id: "call_1_0", name: "add", arguments: '{"a":1}' }] },
    {
      role: "tool",
      parts: [{ type: "tool_result", id: "call_1_0", name: "add", text: "no b", isError: true }],
    },
  ];
  expect(template.render({ messages, tools })).toBe(
    `${template.render({ messages: messages.slice(0, 1), tools })}<tool_call>\n{"name": "add", "arguments": {"a": 1}}\n</tool_call><|im_end|>\n<|im_start|>user\nResult:\nError: no b<|im_end|>\n<|im_start|>assistant\n`,
  );
});

test("the system prompt opens the first message if the template refuses its role", () => {
  const request = { system: "Be brief.", messages: [user("Hi")], tools: [] };
  const refusing = `{% if messages[0].role == "system" %}{{ raise_exception("No system role") }}{% endif %}${PLAIN}`;
  expect(templateOf(PLAIN).render(request)).toBe("<s>[system: Be brief.][user: Hi]");
  expect(templateOf(refusing).render(request)).toBe("<s>[user: Be brief.\n\nHi]");
});

test("thinking is off unless it is asked for, and under a schema", () => {
  const template = templateOf("{{ 'on' if enable_thinking else 'off' }}");
  const settings = [{}, { thinking: "low" }, { thinking: true, output: {} }];
  expect(settings.map((more) => template.render({ messages: [], tools: [], ...more }))).toEqual([
    "off",
    "on",
    "off",
  ]);
});

test("refuses an image instead of dropping it", () => {
  const messages = [{ role: "user", parts: [{ type: "image", mediaType: "image/png", data: "AA==" }] }];
  expect(() => templateOf(PLAIN).render({ messages, tools: [] })).toThrow("reads only text");
});

test("a template that cannot be read or rendered says what to do", () => {
  expect(() => templateOf("{% if %}")).toThrow("Give another as `template`");
  const raising = templateOf('{{ raise_exception("No way") }}');
  expect(() => raising.render({ messages: [], tools: [] })).toThrow("The chat template failed: No way");
});
