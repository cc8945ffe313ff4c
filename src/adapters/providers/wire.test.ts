import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { tryParseJson } from "../../core/json.js";
import { callsOf, textOf } from "../../core/ports/message.js";
import { damagedText, damagedValue, roundsOf, seeded } from "../../core/random.fixture.js";
import { Agent, jsonSchema, tool } from "../../index.js";
import { ollama, openaiCompatible } from "./index.js";
import {
  DONE,
  event,
  expectSoundReply,
  generate,
  mockFetch,
  ollamaSays,
  randomCuts,
  respond,
  says,
  TOOLS,
} from "./wire.fixture.js";

const folder = new URL("fixtures/wire-cases/", import.meta.url);
const CASES = readdirSync(folder).map((name) => ({
  name,
  ...JSON.parse(readFileSync(new URL(name, folder), "utf8")),
}));
const PROVIDERS = { openai: openaiCompatible, ollama };
const baseURL = "http://server.test/v1";

/** Runs an agent whose first request gets the case, and says what came of that reply. */
async function replay({ protocol, status, contentType }, pieces) {
  let posts = 0;
  const fetch = mockFetch((_, body) => {
    if (!body) return respond([], 404);
    if (++posts === 1) return respond(pieces, status, { "content-type": contentType });
    return protocol === "ollama" ? ollamaSays("END") : says("END");
  });
  const toolCalls = [];
  const tools = TOOLS.map(({ name, parameters }) =>
    tool({
      name,
      description: name,
      input: jsonSchema(parameters),
      execute: (args) => toolCalls.push({ name, args }),
    }),
  );
  const agent = new Agent({ model: PROVIDERS[protocol]("m", { baseURL, fetch }), tools, maxRetries: 0 });
  const seen = { content: "", thinking: "" };
  const ids = new Set();
  for await (const item of agent.stream("Hi")) {
    if (item.type === "error") return { error: item.message.toLowerCase(), toolCalls };
    if (item.type in seen && item.text !== "END") seen[item.type] += item.text;
    if (item.type === "tool_call" && item.id) ids.add(item.id);
  }
  expect(ids.size).toBe(toolCalls.length);
  return { text: seen.content.trim(), thinking: seen.thinking.trim(), toolCalls };
}

/** The same reply in the other protocol, for cases that are all text. */
function translated({ protocol, chunks }) {
  const objects = chunks
    .join("")
    .match(/\{.*\}/g)
    .map((json) => JSON.parse(json));
  if (protocol === "ollama") {
    return {
      protocol: "openai",
      chunks: objects.map(({ message, done }) => event(message, done ? "stop" : null)),
    };
  }
  const lines = objects.map(({ choices: [choice] }) => ({
    message: choice.delta,
    done: !!choice.finish_reason,
  }));
  return { protocol: "ollama", chunks: lines.map((line) => `${JSON.stringify(line)}\n`) };
}

describe.each(CASES)("$name", (wire) => {
  const { error } = wire.expect;
  const expected =
    error === undefined
      ? { thinking: "", ...wire.expect }
      : { error: expect.stringContaining(error), toolCalls: [] };
  const body = wire.chunks.join("");

  test("however its bytes are cut", async () => {
    const bytes = new TextEncoder().encode(body);
    const random = seeded(bytes.length).below;
    const cuts = Array.from({ length: 5 }, () => randomCuts(bytes, random));
    for (const pieces of [wire.chunks, [body], [...bytes].map((byte) => Uint8Array.of(byte)), ...cuts]) {
      expect(await replay(wire, pieces)).toEqual(expected);
    }
  });

  test("gives a well-formed reply or one of our errors when it is damaged", async () => {
    const random = seeded(body.length);
    const ofValue = (json) =>
      random.below(3) ? json : JSON.stringify(damagedValue(JSON.parse(json), random));
    for (let round = 0; round < roundsOf(40); round++) {
      const text =
        round % 2
          ? damagedText(body, random)
          : body.replace(/\{.*\}/g, (json) => (tryParseJson(json) ? ofValue(json) : json));
      const fetch = mockFetch((_, sent) =>
        sent ? respond(randomCuts(text, random.below)) : respond([], 404),
      );
      await expectSoundReply(PROVIDERS[wire.protocol]("m", { baseURL, fetch }), text);
    }
  });

  test("with other framing", async () => {
    const variants = [
      body.replaceAll("\n", "\r\n"),
      body.replaceAll("\n\n", "\n"),
      body.replaceAll("data: ", "event: message\nid: 1\ndata:"),
      body.replace(DONE, "").trimEnd(),
      `\uFEFF${body}`,
    ];
    for (const variant of variants) expect(await replay(wire, [variant]), variant).toEqual(expected);
  });

  if (/^(text|think|neg-(code|not)|args|unstreamed|reasoning)/.test(wire.name)) {
    test("in the other protocol", async () => {
      const other = { ...wire, ...translated(wire) };
      expect(await replay(other, other.chunks)).toEqual(expected);
    });
  }
});

const decode = (pieces) => generate(openaiCompatible("m", { baseURL, fetch: async () => respond(pieces) }));
const part = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const [readA, readB] = [`read_file ${A}`, `read_file ${B}`];
const none = undefined;

// biome-ignore format: one case a line
test.each([
  ["interleaved", [part(0, "x", "read_file", '{"path":'), part(1, "y", "read_file", B), part(0, none, none, '"a"}')], [readA, readB]],
  ["interleaved by id", [part(none, "x", "read_file", '{"path":'), part(none, "y", "read_file", B), part(none, "x", none, '"a"}')], [readA, readB]],
  ["all at index 0", [part(0, "x", "read_file", A), part(0, "y", "read_file", B)], [readA, readB]],
  ["with neither id nor index", [part(none, none, "list_notes", ""), part(none, none, "read_file", A), part(none, none, "read_file", B)], ["list_notes {}", readA, readB]],
  ["with a new index for each piece", [part(0, "x", "read_file", '{"path":'), part(1, none, none, '"a"}')], [readA]],
  ["with a new id for each piece", [part(0, "x", "read_file", '{"path":'), part(0, "y", none, '"a"}')], [readA]],
  ["with the name on each piece", [part(0, "x", "read_file", '{"path":'), part(0, "x", "read_file", '"a"}'), part(0, "x", "read_file", "")], [readA]],
  ["with the name last", [part(0, "x", none, A), part(0, none, "read_file", null)], [readA]],
  ["with the id late", [part(0, none, "read_file", ""), part(0, "x", "read_file", A)], [readA]],
  ["sent twice", [part(0, "x", "read_file", A), part(0, "x", "read_file", A)], [readA]],
  ["after a placeholder", [part(0, "x", "read_file", {}), part(0, none, none, A)], [readA]],
  ["as an object", [part(0, "x", "read_file", { path: "a" })], [readA]],
  ["encoded twice", [part(0, "x", "read_file", JSON.stringify(A))], [readA]],
  ["with null for arguments", [part(0, "x", "list_notes", "null")], ["list_notes {}"]],
  ["without the function wrapper", [{ name: "read_file", arguments: A }], [readA]],
  ["malformed", [part(0, "x", "read_file", `${A}{"pa`)], [`${readA}{"pa`]],
])("calls %s", async (_, fragments, expected) => {
  const { parts } = await decode([...fragments.map((fragment) => event({ tool_calls: [fragment] })), event({}, "stop")]);
  expect(callsOf(parts).map((call) => `${call.name} ${call.arguments}`)).toEqual(expected);
});

test("a call that is both parsed and left in the text is one call", async () => {
  const content = '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>';
  const { parts } = await decode([event({ content, tool_calls: [part(0, "x", "read_file", A)] }, "stop")]);
  expect(parts).toEqual([{ type: "tool_call", id: "x", name: "read_file", arguments: A }]);
});

test("a whole reply may come over many lines", async () => {
  const message = {
    content: [{ type: "text", text: "Hi" }],
    tool_calls: [part(none, "x", "read_file", A), part(none, "y", "read_file", B)],
  };
  const json = JSON.stringify(
    { choices: [{ message }], usage: { prompt_tokens: 3, completion_tokens: 2 } },
    null,
    2,
  );
  for (const body of [json, `${json.replace(/^/gm, "data: ")}\n\n`]) {
    const { parts, usage } = await decode([body]);
    expect([textOf(parts), callsOf(parts).length]).toEqual(["Hi", 2]);
    expect(usage).toEqual({ inputTokens: 3, outputTokens: 2 });
  }
});

test("a stream that is cut anywhere before its finish reason is never a reply", async () => {
  const body =
    event({ content: "Hi" }) +
    event({ tool_calls: [part(0, "x", "read_file", A)] }) +
    event({}, "stop").trim();
  for (let length = 0; length < body.length; length++) {
    await expect(decode([body.slice(0, length)])).rejects.toMatchObject({
      code: "incomplete_reply",
      retryable: true,
    });
  }
});

test.each([
  [
    "a garbled event",
    [event({ content: "a" }), 'data: {"choi\n\n', event({ content: "b" }, "stop"), DONE],
    "incomplete_reply",
  ],
  ["an aborted generation", [event({ content: "a" }, "abort"), DONE], "incomplete_reply"],
  [
    "an error after the finish reason",
    [event({ content: "a" }, "stop"), 'data: {"error":"no"}\n\n'],
    "stream_error",
  ],
  [
    "an error field",
    ['error: {"code":400,"message":"exceeds the context size"}\n\n', DONE],
    "context_overflow",
  ],
  [
    "an unframed error among events",
    [event({ content: "a" }), '{"object":"error","message":"no"}'],
    "stream_error",
  ],
])("%s is a failure", async (_, pieces, code) => {
  await expect(decode(pieces)).rejects.toMatchObject({ code });
});

test("a reply at its token limit finishes as length", async () => {
  expect((await decode([event({ content: "a" }, "length"), DONE])).finish).toBe("length");
});
