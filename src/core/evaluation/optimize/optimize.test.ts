import { expect, test } from "vitest";
import { Agent, agentTool, memoryStore } from "../../../index.js";
import { scriptedModel } from "../../../testing/index.js";
import { optimize, PromptLibrary, scorers } from "../index.js";
import { mergeOf, paretoWins } from "./gepa.js";

const cases = Array.from({ length: 30 }, (_, n) => ({ id: `${n}`, input: `${n + 1}`, expected: 2 * n + 2 }));

/** The student doubles only if its prompt says so. The teacher always does, and writes whatever is `advice`. */
function setup(advice = "Double it.") {
  const answer = (messages) => `${2 * messages[0].parts[0].text}`;
  const model = scriptedModel(({ system, messages }) =>
    system.includes("Double") ? answer(messages) : "No idea",
  );
  const teacher = {
    ...scriptedModel(({ output, messages }) =>
      output ? JSON.stringify({ [output.required[0]]: advice }) : answer(messages),
    ),
    id: "teacher",
  };
  const library = new PromptLibrary(memoryStore(), "app", { main: "Help.", other: "Unused." });
  return {
    model,
    teacher,
    library,
    cases,
    sections: ["main"],
    scorers: { exact: scorers.exact },
    budget: 60,
    harness: ({ main }) => ({ system: main }),
  };
}

test.each(["gepa", "mipro", "distill"])(
  "%s finds the prompt, within its budget and without a look at the test cases",
  async (method) => {
    const options = {
      ...setup(),
      method,
      cases: cases.map((item, n) => ({ ...item, split: ["train", "validation", "test"][n % 3] })),
    };
    const result = await optimize(options);
    expect(result).toMatchObject({
      version: 1,
      before: { mean: 0 },
      after: { mean: 1 },
      sections: { main: expect.stringContaining("Double"), other: "Unused." },
    });
    const inputs = [...options.model.requests.slice(0, -20), ...options.teacher.requests].map(
      ({ messages }) => messages[0].parts[0].text,
    );
    expect(inputs.filter((input) => /^\d+$/.test(input)).length).toBeLessThanOrEqual(60);
    expect(
      inputs.filter((input) => [...input.matchAll(/^(?:User: )?"?(\d+)"?$/gm)].some(([, n]) => n % 3 === 0)),
    ).toEqual([]);
  },
);

test("what only fits the cases that it was made from is not promoted", async () => {
  const options = setup();
  const marked = cases.map((item, n) => ({
    ...item,
    split: ["train", "validation", "test"][n % 3],
    expected: n % 3 === 2 ? "No idea" : item.expected,
  }));
  expect(await optimize({ ...options, cases: marked })).toMatchObject({
    validation: [0, 1],
    judgement: { verdict: "reject" },
    version: undefined,
  });
  expect(await options.library.history()).toEqual([]);
});

test("a promotion reaches only new threads, and can be rolled back", async () => {
  const options = setup();
  const { model, library } = options;
  const agent = new Agent({ model, system: library.system("main") });
  const answerOn = async (thread) => (await agent.run("4", { thread })).text;
  await answerOn("old");
  await optimize(options);
  expect([await answerOn("old"), await answerOn("new")]).toEqual(["No idea", "8"]);
  expect([
    await library.rollback(),
    await answerOn("newer"),
    await library.rollback(1),
    await answerOn("newest"),
  ]).toEqual([0, "No idea", 1, "8"]);
  await expect(library.rollback(2)).rejects.toThrow(/versions 0 to 1/);
});

test.each(["gepa", "mipro"])("%s resumes at any rollout, and repeats none", async (method) => {
  const whole = setup();
  const expected = await optimize({ ...whole, method });
  for (const at of [1, 12, 20, expected.rollouts - 1]) {
    const [options, controller] = [{ ...setup(), method, name: "run" }, new AbortController()];
    await expect(
      optimize({
        ...options,
        signal: controller.signal,
        onProgress: ({ done }) => done === at && controller.abort(),
      }),
    ).rejects.toThrow();
    expect(await optimize(options)).toEqual(expected);
    expect([options.model.requests.length, options.teacher.requests.length]).toEqual([
      whole.model.requests.length,
      whole.teacher.requests.length,
    ]);
  }
});

test("a subagent's section is reflected on with that subagent's trace", async () => {
  const { model: inner, ...options } = setup();
  const model = scriptedModel(({ messages: [first, , result] }) =>
    result ? result.parts[0].text : { calls: [{ name: "help", args: { task: first.parts[0].text } }] },
  );
  const harness = ({ main }) => ({
    tools: [agentTool(new Agent({ model: inner, system: main }), { name: "help", description: "" })],
  });
  expect((await optimize({ ...options, model, harness })).version).toBe(1);
  expect(options.teacher.requests[0].messages[0].parts[0].text).toMatch(
    /User: "\d+"\nAssistant: "No idea"\nScore: 0\. Expected/,
  );
});

test("GEPA keeps each specialist on the front, and merges their sections", () => {
  const node = (a, b, scores, ...ancestors) => ({
    sections: { a, b },
    scores,
    ancestors: new Set(ancestors),
  });
  const root = node("a0", "b0", [0, 0, 1]);
  const pool = [root, node("a1", "b0", [1, 0, 1], root), node("a0", "b1", [0, 1, 1], root)];
  expect(paretoWins(pool)).toEqual([0, 2, 2]);
  expect(mergeOf(pool.slice(1), pool, { names: ["a", "b"] }).sections).toEqual({ a: "a1", b: "b1" });
  expect(mergeOf(pool.slice(0, 2), pool, { names: ["a", "b"] })).toBeUndefined();
});
