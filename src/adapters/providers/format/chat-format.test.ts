import { afterEach, expect, test, vi } from "vitest";
import { chatFormat } from "./chat-format.js";

const templateOf = (source) => chatFormat(source, { bosToken: "<s>", eosToken: "</s>" });
const user = (text) => ({ role: "user", parts: [{ type: "text", text }] });
const PLAIN = "{{ bos_token }}{% for m in messages %}[{{ m.role }}: {{ m.content }}]{% endfor %}";

/** A form that no model has. */
const OWN = `{{ tools | tojson if tools }}{% for m in messages %}[{{ m.role }}]
{%- if m.reasoning_content %}<hm>{{ m.reasoning_content }}</hm>{% endif %}{{ m.content }}
{%- for c in m.tool_calls %}<do>{{ c.function.name }}{% for k, v in c.function.arguments.items() %}<k>{{ k }}<v>{{ v }}</k>{% endfor %}</do>{% endfor %}<over>
{%- endfor %}{{ "[assistant]" if add_generation_prompt }}`;
const tools = [
  { name: "add", description: "Adds", parameters: { type: "object", properties: { a: { type: "number" } } } },
];
const call = (id, a) => ({ type: "tool_call", id, name: "add", arguments: `{"a":${a}}` });
const result = (id, text, isError = false) => ({ type: "tool_result", id, name: "add", text, isError });
const HISTORY = [
  user("Sum?"),
  { role: "assistant", parts: [call("a", 1), call("b", 2)] },
  { role: "tool", parts: [result("a", "one"), result("b", "no", true)] },
];
afterEach(() => vi.useRealTimers());

test("finds out whether a template has tools", () => {
  expect([PLAIN, `{# no tools #}${PLAIN}`, OWN].map((source) => templateOf(source).hasTools)).toEqual([
    false,
    false,
    true,
  ]);
});

test("renders calls and results, and a longer conversation extends the shorter", () => {
  const format = templateOf(OWN);
  expect(format.render({ messages: HISTORY, tools })).toBe(
    `${format.render({ messages: HISTORY.slice(0, 1), tools })}<do>add<k>a<v>1</k></do><do>add<k>a<v>2</k></do><over>[tool]one<over>[tool]Error: no<over>[assistant]`,
  );
});

test("reads a form that it has only from the template, and streams what comes before a call", async () => {
  const text = "<hm>Easy.</hm>Adding.<do>add<k>a<v>1</k></do><over>";
  const deltas = [];
  const parts = await templateOf(OWN).read(ReadableStream.from(text), tools, {
    onDelta: (...delta) => deltas.push(delta),
  });
  expect(parts).toEqual([
    { type: "thinking", text: "Easy." },
    { type: "text", text: "Adding." },
    call("", 1),
  ]);
  expect(deltas).toHaveLength("Easy.Adding.".length);
});

test("the token that ends a reply is text anywhere else", () => {
  expect(templateOf(OWN).read("Say <over> last.<over>", tools)).toEqual([
    { type: "text", text: "Say <over> last." },
  ]);
});

test("a template that takes one call at a time gets each with its result", () => {
  const one = `{% for m in messages if m.tool_calls | length > 1 %}{{ raise_exception("One call") }}{% endfor %}${OWN}`;
  expect(templateOf(one).render({ messages: HISTORY, tools })).toContain(
    "<v>1</k></do><over>[tool]one<over>[assistant]<do>add<k>a<v>2</k></do><over>[tool]Error: no",
  );
});

test("calls that a template drops are written as its prompt shows them", () => {
  const format = templateOf(
    `{{ tools | string }} Write <act>{"name": NAME, "arguments": ARGUMENTS}</act>${PLAIN}`,
  );
  const written = '<act>{"name": "add", "arguments": {"a": 1}}</act>';
  const prompt = format.render({ messages: HISTORY, tools });
  expect(prompt).toContain(`[assistant: ${written}\n<act>`);
  expect(prompt).toContain("{'name': 'add', 'description': 'Adds',");
  expect(format.read(written, tools)).toMatchObject([{ name: "add", arguments: '{"a": 1}' }]);
});

test("a prompt keeps its date at midnight", () => {
  vi.useFakeTimers({ now: new Date(2031, 2, 9, 23, 59) });
  const format = templateOf('{{ strftime_now("%A %-d %B %Y") }}');
  vi.advanceTimersByTime(120_000);
  expect(format.render({ messages: [] })).toBe("Sunday 9 March 2031");
  expect(format.render({ messages: [], date: new Date() })).toBe("Monday 10 March 2031");
});

test("a reply begins with thinking if the prompt opened it, and a schema closes that", () => {
  const format = templateOf(`${PLAIN}{{ "<think>" if add_generation_prompt }}`);
  const prompt = format.render({ messages: [user("Hi")] });
  expect(format.read("Hm, so", [], { prompt })).toEqual([{ type: "thinking", text: "Hm, so" }]);
  expect(format.render({ messages: [user("Hi")], output: {} })).toBe(`${prompt}</think>\n\n`);
});

test("refuses messages and tools of another shape", () => {
  const format = templateOf(OWN);
  expect(() => format.render({ messages: [{ role: "user", content: "Hi" }] })).toThrow("parts");
  expect(() => format.read("", [{ type: "function", function: tools[0] }])).toThrow("JSON Schema");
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

test.each([
  '<calls>[{"args": {{ c.function.arguments | tojson }}, "tool": "{{ c.function.name }}"}]</calls>',
  '<run tool="{{ c.function.name }}"{% for k, v in c.function.arguments.items() %} {{ k }}={{ v | tojson }}{% endfor %}/>',
])("tools are described in the prompt if calls in the template's form could not be read: %s", (form) => {
  const format = templateOf(OWN.replace(/<do>.*<\/do>/, form));
  expect(format.hasTools).toBe(false);
  expect(format.render({ messages: HISTORY, tools })).toContain('<tool_call>[{"name": "add", "arguments": ');
  expect(format.read('[{"name": "add", "arguments": {"a": 3}}]', tools)).toMatchObject([{ name: "add" }]);
});

test.each([
  [() => chatFormat("chat_template.jinja"), "the text of a Jinja chat template"],
  [() => chatFormat(OWN, { bosToken: { content: "<s>" } }), "as text"],
  [() => chatFormat(OWN).render({ messages: [], tool: tools }), '"tools"'],
  [() => chatFormat(OWN).render({ messages: [], date: "today" }), "as a Date"],
  [() => chatFormat(OWN).render({ messages: [{ role: "tool", parts: [result("a")] }] }), "needs `text`"],
  [() => chatFormat(OWN).read(new Uint8Array(1), tools), "or a stream"],
])("%s is refused", (misuse, advice) => {
  expect(misuse).toThrow(advice);
});
