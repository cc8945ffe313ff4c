import { expect, test } from "vitest";
import { openaiCompatible } from "../adapters/providers/index.js";
import { Agent } from "../index.js";
import { recordFetch, replayFetch } from "./index.js";

const KEY = "sk-live-0123456789";
const URL = "http://127.0.0.1:1/v1";
const encode = (text) => new TextEncoder().encode(text);
const saved = (recorder) => JSON.parse(JSON.stringify(recorder.recording()));

/** A `fetch` that answers with `text` in chunks of `size` bytes. */
const answering = (text, size, init?) => async () => {
  const bytes = encode(text);
  const count = Math.ceil(bytes.length / size);
  const chunks = Array.from({ length: count }, (_, n) => bytes.slice(n * size, (n + 1) * size));
  return new Response(
    new ReadableStream({ start: (c) => [chunks.map((chunk) => c.enqueue(chunk)), c.close()] }),
    init,
  );
};

async function chunksOf(response) {
  const chunks = [];
  for await (const chunk of response.body) chunks.push([...chunk]);
  return chunks;
}

test("an agent's run replays under another key, and a changed prompt says where it differs", async () => {
  const reply = { choices: [{ delta: { content: "Grüezi" }, finish_reason: "stop" }] };
  const recorder = recordFetch({ fetch: answering(`data: ${JSON.stringify(reply)}\n\ndata: [DONE]\n\n`, 7) });
  const ask = (fetch, apiKey, prompt) =>
    new Agent({ model: openaiCompatible("m", { baseURL: URL, apiKey, fetch }) }).run(prompt);
  await ask(recorder.fetch, KEY, "Give an example");

  const replay = replayFetch(saved(recorder));
  await expect(ask(replay, "other-key", "Give a sample")).rejects.toMatchObject({
    code: "not_recorded",
    message: expect.stringMatching(/Give a sample.*Give an example/),
  });
  expect((await ask(replay, "example", "Give an example")).text).toBe("Grüezi");
  await expect(ask(replay, KEY, "Give an example")).rejects.toThrow("Every exchange has been used");
});

test.each([1, 2, 3, 5, 100])("chunks of %i bytes come back as they were", async (size) => {
  const recorder = recordFetch({
    fetch: answering("\ufeffaé🙂文z", size, { status: 429, headers: { "retry-after": "2" } }),
  });
  const live = await chunksOf(await recorder.fetch(URL));
  const replayed = await replayFetch(saved(recorder))(URL);
  expect([replayed.status, replayed.headers.get("retry-after")]).toEqual([429, "2"]);
  expect(await chunksOf(replayed)).toEqual(live);
});

test.each([
  ["a bearer token", URL, { authorization: `Bearer ${KEY}` }],
  ["a header", URL, { "X-Api-Key": KEY }],
  ["a query", `${URL}?alt=sse&key=${KEY}`, {}],
  ["a path", `${URL}/${KEY}`, {}, [KEY]],
])("a key in %s stays out, also when it is echoed across chunks", async (_, url, headers, secrets) => {
  const init = { headers: { "x-echo": KEY, "set-cookie": "session=cookie-value" } };
  const recorder = recordFetch({ fetch: answering(`Bad key ${KEY}.`, 10, init), secrets });
  const request = { method: "POST", headers, body: `with ${KEY}` };
  expect(await (await recorder.fetch(url, request)).text()).toContain(KEY);
  expect(JSON.stringify(saved(recorder))).not.toMatch(/sk-|0123|789|cookie/);
  const replayed = await replayFetch(saved(recorder), { secrets })(url, request);
  expect(await replayed.text()).toBe(`Bad key ${"*".repeat(KEY.length)}.`);
});

test("what is no recording is refused", () => {
  expect(() => replayFetch('{"version":1}')).toThrow("Pass the parsed JSON");
  expect(() => replayFetch({ version: 1, exchanges: [{}] })).toThrow("exchanges.0.request");
  expect(() => replayFetch({ version: 2 })).toThrow("newer version");
});
