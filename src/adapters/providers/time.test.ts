import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ollamaEmbedder, onnxEmbedder, workersAiEmbedder } from "../../embeddings.js";
import { retryAfterMs } from "./http/refusal.js";
import { listModels, openaiCompatible } from "./index.js";
import { generate } from "./wire.fixture.js";

const [baseURL, DAY] = ["http://server.test/v1", 86_400_000];

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

const silent = () => new Promise(() => {});
const trickling = async () =>
  new Response(
    new ReadableStream({
      async pull(controller) {
        await new Promise((resolve) => setTimeout(resolve, 1000));
        controller.enqueue(Uint8Array.of(32));
      },
    }),
  );

/** Returns a function that lets time pass, and gives the code with which `work` has failed by then. */
function watch(work) {
  let code;
  work.catch((error) => (code = error.code));
  return (ms) => vi.advanceTimersByTimeAsync(ms).then(() => code);
}

test.each([DAY, -DAY])("a jump of the clock by %i ms does not move the watchdog", async (jump) => {
  const after = watch(generate(openaiCompatible("m", { baseURL, fetch: silent, idleTimeoutMs: 4000 })));
  await after(100);
  vi.setSystemTime(Date.now() + jump);
  expect([await after(3000), await after(2000)]).toEqual([undefined, "timeout"]);
});

test("a limit beyond what a timer holds is kept", async () => {
  const embedder = workersAiEmbedder("m", { binding: { run: silent }, idleTimeoutMs: 30 * DAY });
  const after = watch(embedder.embed(["a"]));
  expect([await after(29 * DAY), await after(2 * DAY)]).toEqual([undefined, "timeout"]);
});

test.each([
  ["an embedder", () => ollamaEmbedder("m", { fetch: trickling }).embed(["a"]), "timeout"],
  ["a list of models", () => listModels("ollama", { baseURL, fetch: trickling }), "timeout"],
  [
    "a model's download",
    () => vi.stubGlobal("fetch", trickling) && onnxEmbedder({ model: baseURL }).load(),
    "download_failed",
  ],
])("%s that trickles ends", async (_, start, code) => {
  expect(await watch(start())(620_000)).toBe(code);
});

test("a date in Retry-After is read by the server's clock", () => {
  const [date, later] = ["Wed, 01 Jan 2020 00:00:00 GMT", "Wed, 01 Jan 2020 00:00:07 GMT"];
  expect(retryAfterMs(new Headers({ date, "retry-after": later }))).toBe(7000);
});
