import { expect, test } from "vitest";
import { memoryStore } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { tool } from "../agent/tool.js";
import {
  calibrate,
  evaluate,
  parseCases,
  prefer,
  reportPage,
  reportTable,
  rubricScorer,
  scorers,
  stepCredit,
} from "./index.js";

const cases = Array.from({ length: 8 }, (_, n) => ({ id: `c${n}`, input: `${n}`, expected: 2 * n }));
const doubler = () =>
  scriptedModel(({ system, messages }) =>
    system ? `It is ${2 * messages[0].parts[0].text}.` : "<img src=x>",
  );
const { contains } = scorers;

test("each harness is scored and compared with the first, or with an earlier report", async () => {
  const setup = { cases, models: [doubler()], scorers: { contains }, repeats: 2, concurrency: 3 };
  const report = await evaluate({ ...setup, harnesses: { plain: {}, told: { system: "Double" } } });
  expect(
    reportTable(report)
      .map((row) => [row[1], row[2], row[3], row[7]])
      .slice(1),
  ).toEqual([
    ["plain", "0.0 (0.0 to 32.4)", "8", ""],
    ["told", "100.0 (67.6 to 100.0)", "8", "better: 100.0 (100.0 to 100.0) against plain"],
  ]);
  expect(reportPage(report)).toMatch(/<svg.*&#60;img src=x&#62;/s);
  expect(reportPage(report)).not.toContain("<img");
  const later = await evaluate({
    ...setup,
    harnesses: { told: {} },
    baseline: JSON.parse(JSON.stringify(report)),
  });
  expect(later.rows[0].judgement).toMatchObject({ verdict: "reject", against: "baseline" });
});

test("a run that was interrupted goes on where it was", async () => {
  const [model, controller] = [doubler(), new AbortController()];
  const setup = { cases, models: [model], scorers: { contains }, store: memoryStore(), name: "run" };
  await expect(
    evaluate({
      ...setup,
      signal: controller.signal,
      onProgress: ({ done }) => done === 3 && controller.abort(),
    }),
  ).rejects.toThrow();
  expect([(await evaluate(setup)).rows[0].trials.length, model.requests.length]).toEqual([8, 8]);
});

test("an unreadable judge, a bad score and a failed model are errors, and never scores", async () => {
  const rubric = rubricScorer({ model: scriptedModel(() => "Ten out of ten") });
  for (const setup of [
    { scorers: { rubric } },
    { scorers: { odd: () => 7 } },
    { scorers: { none() {} } },
    { models: [scriptedModel([])] },
  ]) {
    const [row] = (
      await evaluate({ cases: cases.slice(0, 1), models: [doubler()], scorers: { contains }, ...setup })
    ).rows;
    expect(row).toMatchObject({ errors: 1, score: undefined, byCase: {} });
  }
});

test("the scorers", async () => {
  const passes = (name, text, expected) => scorers[name]({ status: "done", text }, { expected }) === true;
  expect([
    passes("contains", "It is 4.", 4),
    passes("contains", "OSLO, Bergen", ["oslo", "bergen"]),
    passes("contains", "答えは東京です", "東京"),
  ]).toEqual([true, true, true]);
  expect(["42", "4.5", "0.4", "x4"].filter((text) => passes("contains", text, 4))).toEqual([]);
  expect([
    passes("exact", " Oslo.\n", "oslo"),
    passes("exact", "In Oslo", "oslo"),
    passes("json", '```json\n{"b":1,"a":2}\n```', { a: 2, b: 1 }),
  ]).toEqual([true, false, true]);

  const tools = [{ name: "add" }];
  const wanted = [[{ name: "add", args: { n: 1 } }], [{ name: "add", args: { n: 2 } }], []].map(
    (calls, id) => ({ id: `${id}`, input: "Add", tools, calls }),
  );
  const model = scriptedModel(({ messages }) =>
    messages.length > 1 ? "Done" : { calls: [{ name: "add", args: { n: 1 } }] },
  );
  expect(
    (await evaluate({ cases: wanted, models: [model], scorers: { calls: scorers.calls } })).rows[0].byCase,
  ).toEqual({ 0: 1, 1: 0, 2: 0 });
});

test("cases read the same from each format, and a broken one names its line", () => {
  const clean = [
    { id: "1", input: "A", expected: 1 },
    { id: "b", input: "$env.HOME" },
  ];
  const lines = '\ufeff{"Input": "A", "expected": 1}\r\n\r\n{"id": "b", "input": "$env.HOME"}\r\n';
  for (const text of [
    lines,
    JSON.stringify(clean, null, 1),
    "cases:\n  - { input: A, expected: 1 }\n  - id: b\n    input: $env.HOME",
  ])
    expect(parseCases(text)).toEqual(clean);
  expect(() => parseCases(`${lines}{"input": "C`, { file: "c.jsonl" })).toThrow(
    /^c.jsonl, line 4: This is not a whole object/,
  );
  expect(() => parseCases(`{"input": \n{"input": "B"}`)).toThrow(/^Line 1: This is not/);
  expect(() => parseCases(`${lines}{"id": "b", "input": "C"}`)).toThrow(/^Line 4: The id "b" is given twice/);
  expect(() => parseCases("- input: A\n- expected: B")).toThrow(/^Line 2, column 3: "input" is missing/);
  expect(() => parseCases("")).toThrow(/There is no case/);
});

test("a judge is measured against labels, and one that favours a position ties", async () => {
  const items = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13].map((n) => ({ n, label: n > 6 }));
  expect(await calibrate(({ n }) => n > 5, items)).toMatchObject({
    trusted: true,
    disagreements: [6],
    kappa: expect.closeTo(6 / 7),
  });
  expect(await calibrate(({ n }) => (n ? n > 6 : undefined), items)).toMatchObject({
    alpha: 1,
    trusted: false,
    errors: [{ item: 0 }],
  });

  const judge = (choose) =>
    scriptedModel(({ messages }) =>
      JSON.stringify({ reason: "", better: choose(messages[0].parts[0].text) }),
    );
  const pair = { task: "Greet", a: "Go away", b: "Hello" };
  expect(
    await prefer(
      judge(() => "first"),
      pair,
    ),
  ).toEqual({ winner: "tie", isConsistent: false });
  expect(
    await prefer(
      judge((prompt) => (prompt.includes('First: "Hello') ? "first" : "second")),
      pair,
    ),
  ).toEqual({ winner: "b", isConsistent: true });
});

test("credit falls on the step that changed the outlook", async () => {
  const step = (name) => [
    { role: "assistant", parts: [{ type: "tool_call", name, arguments: "{}" }] },
    { role: "tool", parts: [] },
  ];
  const messages = [
    { role: "user", parts: [] },
    ...step("read"),
    ...step("wreck"),
    { role: "assistant", parts: [] },
  ];
  const steps = await stepCredit(messages, {
    reward: 0,
    value: ({ length }) => ({ 1: 0.5, 3: 0.75, 5: 0 })[length],
    gamma: 1,
    lambda: 1,
  });
  expect(steps).toEqual([
    { at: 1, calls: ["read"], credit: 0.25, advantage: -0.5 },
    { at: 3, calls: ["wreck"], credit: -0.75, advantage: -0.75 },
    { at: 5, calls: [], credit: 0, advantage: 0 },
  ]);
});

test("a number in a case is the text that was typed", () => {
  const typed = parseCases("- { input: 007, expected: 01234 }\n- { input: a, expected: [2.50, 3] }");
  expect(typed).toMatchObject([{ input: "007", expected: "01234" }, { expected: ["2.50", 3] }]);
  const score = (scorer, text, expected) => scorer({ status: "done", text }, { expected });
  expect(score(scorers.json, "[2.5, 3]", typed[1].expected)).toBe(true);
  expect([score(contains, "It is -5", 5).score, score(contains, "Rooms 4-5", 5)]).toEqual([0, true]);
  expect(() => score(contains, "Anything", [])).toThrow(/empty "expected"/);
});

test("a long number in a case keeps its digits, in each format", () => {
  const id = "1234567890123456789";
  for (const text of [`{"input": "a", "expected": ${id}}`, `- { input: a, expected: ${id} }`])
    expect(parseCases(text)[0].expected).toBe(id);
});

test("a call that threw counts as made", async () => {
  const execute = () => Promise.reject(new Error("Denied"));
  const harnesses = { plain: { tools: [tool({ name: "wipe", description: "Wipes", execute })] } };
  const model = scriptedModel(({ messages }) =>
    messages.length > 1 ? "Done" : { calls: [{ name: "wipe", args: {} }] },
  );
  const cases = [{ id: "none", input: "Do nothing", calls: [] }];
  const { rows } = await evaluate({ cases, harnesses, models: [model], scorers: { calls: scorers.calls } });
  expect(rows[0].byCase).toEqual({ none: 0 });
});

test("a model that never answers gets no points, and with only errors no score at all", async () => {
  const setup = { cases: [{ id: "a", input: "Do nothing", calls: [] }], scorers: { calls: scorers.calls } };
  const failed = await evaluate({ ...setup, models: [scriptedModel([new Error("Refused")])] });
  expect(JSON.parse(JSON.stringify(failed)).rows[0]).not.toHaveProperty("score");
  expect(reportTable(failed)[1][2]).toBe("none");
  expect(reportPage(failed)).not.toMatch(/<svg|>100/);

  const cut = await evaluate({ ...setup, models: [scriptedModel(() => ({ text: "", finish: "length" }))] });
  expect(cut.rows[0].score.mean).toBe(0);
});

test("a JSON file with its cases on one line is not taken for JSON Lines", () => {
  expect(parseCases('{"cases":[{"input":"Hello"}]}')).toEqual([{ id: "1", input: "Hello" }]);
});
