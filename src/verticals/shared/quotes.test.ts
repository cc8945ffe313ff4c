import { expect, test } from "vitest";
import { isQuoted } from "./quotes.js";

test.each([
  ["It is unsafe to mix them.", "safe to mix them."],
  ["They stay at -18 degrees.", "stay at 18 degrees"],
  ["The limit is < 5 units", "limit is > 5 units"],
  ["It lapses after 130 days", "It lapses after 13"],
  ["It costs 1.5 million", "It costs 15 million"],
  ["The fee is 1.500 euros", "The fee is 1,500 euros"],
  ["The fare is 5 € a day", "The fare is $5 a day"],
  ["It is so.", "is"],
])("%s does not say: %s", (source, quote) => {
  expect(isQuoted(quote, source)).toBe(false);
});

test.each([
  ["The ferry [leaves at nine](https://a.test/x) & costs 5 €.", "The ferry leaves at nine & costs 5 €."],
  ["Keep them fro-\nzen, at \\-18 de grees.", "keep them “frozen” at −18 degrees"],
  ["Open 9–17 on weekdays", "open 9-17 on weekdays"],
  ["港のフェリーは毎朝九時に出発します。", "フェリーは毎朝九時に"],
])("%s says: %s", (source, quote) => {
  expect(isQuoted(quote, source)).toBe(true);
});
