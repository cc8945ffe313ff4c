import { describe, expect, test } from "vitest";
import { runGroup } from "./portable.fixture.js";

function declare() {
  describe("group", () => test.each([1, 2])("%i is 1", (number) => expect(number).toBe(1)));
  test("matcher", () => expect({ text: "a" }).toEqual({ text: expect.stringContaining("b") }));
  test("no rejection", () => expect(Promise.resolve()).rejects.toThrow());
  test("another rejection", () => expect(Promise.reject({ code: "a" })).rejects.toMatchObject({ code: "b" }));
}

console.log(JSON.stringify([...(await runGroup("file", declare)), ...(await runGroup("empty", () => {}))]));
