import { expect, test } from "vitest";
import { openIndex } from "../../../embeddings.js";
import { Agent, memoryStore } from "../../../index.js";
import { assertStablePrefix, scriptedModel } from "../../../testing/index.js";
import { optimize, PromptLibrary, scorers } from "../index.js";

const TOPICS = ["ferry", "invoice", "password", "parcel", "refund", "voucher"];
const cases = TOPICS.flatMap((topic, label) =>
  ["train", "train", "validation", "test", "test"].map((split, number) => ({
    id: `${topic} ${number}`,
    input: `${topic} ${split}${label}${number}`,
    expected: `desk ${label}`,
    split,
  })),
);
const textOf = ({ system, messages }) => [system, ...messages.map(({ parts }) => parts[0].text)].join("\n");

/** The model knows no desk. It copies the answer of the last example that is about its request's topic. */
async function setup(more = {}) {
  const model = scriptedModel((request) => {
    const [topic] = request.messages
      .findLast(({ parts }) => /^\w+ \w+$/.test(parts[0].text))
      .parts[0].text.split(" ");
    return (
      [...textOf(request).matchAll(new RegExp(`Request: ${topic} \\w+\\nAnswer: (.+)`, "g"))].at(-1)?.[1] ??
      "No idea"
    );
  });
  const library = new PromptLibrary(memoryStore(), "desks", { main: "Name the desk." });
  const index = await openIndex({ embedder: "none" });
  return {
    model,
    library,
    index,
    cases,
    scorers: { exact: scorers.exact },
    budget: 60,
    harness: ({ main }) => ({ system: main }),
    ...more,
  };
}

test("nearest examples are promoted, reach an agent after its input, and go with a rollback", async () => {
  const options = await setup({ method: "nearest" });
  const { model, library } = options;
  expect(await optimize(options)).toMatchObject({
    version: 1,
    examples: 6,
    before: { mean: 0 },
    after: { mean: 1, count: 12 },
    sections: { main: "Name the desk." },
  });
  expect(model.requests.map(textOf).join()).not.toMatch(/(?:test|validation)\d+\nAnswer: desk/);

  const again = new PromptLibrary(library.store, "desks", { main: "Name the desk." });
  const agent = new Agent({
    model,
    system: again.system("main"),
    use: [again.examples(await openIndex({ embedder: "none" }))],
  });
  const before = model.requests.length;
  for (const [input, desk] of [
    ["parcel lost", "desk 3"],
    ["ferry late", "desk 0"],
  ])
    expect((await agent.run(input, { thread: "t" })).text).toBe(desk);
  assertStablePrefix(model.requests.slice(before));
  await library.rollback();
  expect((await agent.run("parcel lost")).text).toBe("No idea");
});

test("a later search starts from the version with its examples, and no case is shown its own answer", async () => {
  const options = await setup();
  await optimize({ ...options, method: "nearest" });
  await expect(optimize({ ...options, index: undefined })).rejects.toThrow("needs an `index`");
  const swapped = cases.map((item) => ({
    ...item,
    split: { train: "test", test: "train" }[item.split] ?? item.split,
  }));
  const before = options.model.requests.length;
  expect(await optimize({ ...options, cases: swapped, method: "random" })).toMatchObject({
    before: { mean: 1 },
    examples: 6,
    version: undefined,
  });
  for (const { messages } of options.model.requests.slice(before))
    expect(messages.at(-1).parts[0].text).not.toContain(`${messages[0].parts[0].text}\nAnswer: desk`);
});

test("random examples become part of the section", async () => {
  const { sections, version, examples } = await optimize(await setup({ method: "random", index: undefined }));
  expect([sections.main.match(/^Request: \w+ train/gm).length, version, examples]).toEqual([8, 1, undefined]);
});

test("cases with no expected answer cannot be examples", async () => {
  const options = await setup({
    method: "nearest",
    cases: cases.map(({ expected: _, ...item }) => item),
    scorers: { none: () => 0 },
  });
  await expect(optimize(options)).rejects.toThrow('have an "expected" answer');
});

test.each(["gepa", "mipro"])("%s adds to a long section, and drops none of it", async (method) => {
  const main = `Name one of: ${Array.from({ length: 200 }, (_, number) => `desk ${number}`).join(", ")}.`;
  const teacher = {
    ...scriptedModel(({ output }) =>
      output ? JSON.stringify({ [output.required[0]]: "Be brief." }) : "No idea",
    ),
    id: "teacher",
  };
  const model = scriptedModel(({ system }) => (system.endsWith("Be brief.") ? "Yes" : "No"));
  const library = new PromptLibrary(memoryStore(), "desks", { main });
  const options = await setup({
    method,
    model,
    teacher,
    library,
    scorers: { brief: ({ text }) => text === "Yes" },
  });
  expect((await optimize(options)).sections).toEqual({ main: `${main}\n\nBe brief.` });
});
