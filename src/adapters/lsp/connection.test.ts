import { expect, test } from "vitest";
import { seeded } from "../../core/random.fixture.js";
import { randomCuts } from "../providers/wire.fixture.js";
import { heardFrom, lspMessage } from "./server.fixture.js";

const TEXTS = ["é € 字", "Content-Length: 3\r\n\r\n", "x".repeat(500)];
const [FIRST, ...OTHERS] = TEXTS.map((text) => lspMessage({ method: "say", params: { text } }));

test("messages arrive whole and in order, wherever the output is cut", async () => {
  const random = seeded(1);
  for (let round = 0; round < 50; round++)
    expect(await heardFrom(randomCuts([FIRST, ...OTHERS].join(""), random.below))).toEqual(TEXTS);
});

test.each([
  ["a banner", "Listening: stdio\nReady\r\n"],
  ["a banner with a blank line", "Ready\r\n\r\n"],
  ["a message that is not JSON", "content-length: 2\r\nContent-Type: text/plain\r\n\r\n{{"],
])("%s loses no message", async (_, noise) => {
  expect(await heardFrom([noise, FIRST, noise, ...OTHERS])).toEqual(TEXTS);
});
