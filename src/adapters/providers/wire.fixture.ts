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

/** Returns a repeatable source of whole numbers below a limit. */
export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
}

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
