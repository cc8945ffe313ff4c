import { expect, test } from "vitest";
import { bytesIn, packed, partsOf } from "./parts.js";

const ATOMS = ["word", " ", "\n", "\r\n", "\n\n", ". ", "é", "語", "😀", "1234567890".repeat(9)];

test("parts are exactly the text, and each fits", () => {
  let seed = 7;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round++) {
    const text = Array.from({ length: 1 + below(300) }, () => ATOMS[below(ATOMS.length)]).join("");
    const size = 120 + below(400);
    const parts = partsOf(text, size);
    expect(parts.join("")).toBe(text);
    expect(parts.filter((part) => bytesIn(part) > size || /\p{Cs}/u.test(part))).toEqual([]);
    const sections = ["a", "b"].map((title) => ({ title, text }));
    expect(packed(sections, size).filter((part) => bytesIn(part.text) > size)).toEqual([]);
  }
});

test("short sections share a part, and a long one is named in each of its own", () => {
  const sections = Object.entries({ a: "1", b: "2", c: "line\n".repeat(60) });
  const parts = packed(
    sections.map(([title, text]) => ({ title, text })),
    200,
  );
  expect(parts.map(({ titles }) => titles)).toEqual([["a", "b", "c, 1 of 2"], ["c, 2 of 2"]]);
});
