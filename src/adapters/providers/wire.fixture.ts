import { expect } from "vitest";
import { attempt } from "../../core/agent/attempt.js";

const spec = (name, properties, required) => ({
  name,
  description: "",
  parameters: { type: "object", properties, required },
});

export const TOOLS = [
  spec("get_weather", { city: { type: "string" }, days: { type: "integer" } }, ["city"]),
  spec("read_file", { path: { type: "string" } }, ["path"]),
  spec("list_notes", {}, []),
];

/** Cuts a string or bytes into short pieces. */
export function randomCuts(whole, random) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length) {
    pieces.push(whole.slice(at, at + 1 + random(12)));
  }
  return pieces;
}

/** A response whose body arrives in these pieces, each a string or bytes. */
export function respond(pieces, status = 200, headers = {}) {
  const bytes = pieces.map((piece) => (typeof piece === "string" ? new TextEncoder().encode(piece) : piece));
  return new Response(ReadableStream.from(bytes), { status, headers });
}

export const event = (delta, finish = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
export const DONE = "data: [DONE]\n\n";
export const says = (content) => respond([event({ content }), event({}, "stop"), DONE]);
export const ollamaSays = (content) => Response.json({ message: { content }, done: true });

/** A `fetch` that answers with `answer(url, body)` and keeps its `requests`. */
export function mockFetch(answer) {
  const requests = [];
  const fetch = async (url, init) => {
    const body = init.body && JSON.parse(init.body);
    requests.push({ url, body, headers: init.headers });
    return answer(new URL(url), body);
  };
  return Object.assign(fetch, { requests });
}

export const user = (text) => ({ role: "user", parts: [{ type: "text", text }] });

/** One attempt, outside an agent. */
export function generate(model, request = {}, call = {}) {
  return model.generate(
    { messages: [user("Hi")], tools: TOOLS, ...request },
    { signal: new AbortController().signal, conversation: "c", onDelta() {}, ...call },
  );
}

/** Whatever a server sent, a model gives parts that can be stored and sent again, or fails in our own way. */
export async function expectSoundReply(model, sent) {
  const replying = generate({ generate: (request, call) => attempt(model, request, call) });
  const { parts = [], usage = {} } = await replying.catch((error) => {
    expect(error.name, `${sent}`).toBe("VictorError");
    return {};
  });
  const texts = parts.flatMap(({ type, text, id, name, arguments: args }) =>
    type === "tool_call" ? [id, name, args] : [text],
  );
  expect(
    texts.filter((text) => typeof text !== "string"),
    `${sent}`,
  ).toEqual([]);
  expect(
    Object.values(usage).filter((count) => count !== undefined && !(Number.isFinite(count) && count >= 0)),
    `${sent}`,
  ).toEqual([]);
}
