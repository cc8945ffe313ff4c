import { expect, test } from "vitest";
import { scriptedModel } from "../../testing/index.js";
import { evaluate, reportPage, reportSummary, scorers } from "./index.js";

const cases = Array.from({ length: 20 }, (_, number) => ({
  id: `${number}`,
  input: `<i>${number}</i>`,
  expected: "<b>yes</b>",
}));

/** A model that is right on the first so many cases: as many as its system prompt says, or else `right`. */
const modelOf = (id, right) => ({
  ...scriptedModel(({ system, messages }) =>
    Number(/\d+/.exec(messages[0].parts[0].text)) < Number(system ?? right) ? "<b>yes</b>" : "<u>no</u>",
  ),
  id,
});
const reportOf = (models, more) => evaluate({ cases, models, scorers: { exact: scorers.exact }, ...more });

test.each([
  [
    /^scripted:b is better than scripted:a: the difference is 50\.0 points on 20 cases, and with 95% confidence from 26\.0 to 74\.0\.$/,
    [modelOf("a", 5), modelOf("b", 15)],
  ],
  [
    /^scripted:c is not shown to be better than scripted:b, the next best: /,
    [modelOf("a", 1), modelOf("b", 15), modelOf("c", 16)],
  ],
  [
    /^long is better than short: /,
    [modelOf("a")],
    { harnesses: { short: { system: "2" }, long: { system: "18" } } },
  ],
  [/^plain on scripted:a scores 50\.0 \(.*\) on 20 cases\.$/, [modelOf("a", 10)]],
  [/too few cases/, [modelOf("a", 1), modelOf("b", 3)], { cases: cases.slice(0, 3) }],
  [/every trial was an error/, [modelOf("a", 1)], { scorers: { broken: () => 7 } }],
])("the summary is %s", async (sentence, models, more) => {
  expect(reportSummary(await reportOf(models, more))).toMatch(sentence);
});

test("one row is compared with its baseline", async () => {
  const baseline = await reportOf([modelOf("a", 15)]);
  expect(reportSummary(await reportOf([modelOf("a", 5)], { baseline }))).toContain(
    "is worse than the baseline",
  );
});

test("the page begins with the summary, and has each case's input, expected and actual answer as text", async () => {
  const page = reportPage(await reportOf([modelOf("a", 5), modelOf("b", 15)]));
  expect(
    page
      .slice(page.indexOf("</style>"))
      .replace(/<[^>]+>/g, "")
      .trim(),
  ).toMatch(/^scripted:b is better/);
  expect(page).toMatch(/&#60;i&#62;7&#60;.*&#60;b&#62;yes.*&#60;u&#62;no/);
  expect(page).not.toMatch(/<[iu]>|<b>yes/);
});
