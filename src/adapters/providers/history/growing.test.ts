import { expect, test } from "vitest";
import { seeded } from "../../../core/random.fixture.js";
import { growingFold } from "./growing.js";

test("a fold that goes on from the last one equals a whole one, however the history changes", () => {
  const { below } = seeded(3);
  const textOf = (messages) => messages.map(({ id }) => `${id},`).join("");
  let [taken, whole] = [0, 0];
  const fold = growingFold("", (text, messages) => {
    taken += messages.length;
    return text + textOf(messages);
  });
  const messages = [];
  for (let id = 0; id < 2000; id++) {
    if (below(10)) messages.push({ id }, ...(below(2) ? [{ id: -id }] : []));
    else messages.splice(below(messages.length + 1), below(30), { id });
    whole += messages.length;
    expect(fold(messages)).toBe(textOf(messages));
  }
  expect(taken).toBeLessThan(whole / 4);
});
