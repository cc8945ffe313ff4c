import { expect, test } from "vitest";
import { Agent, memoryStore, remark, storeFiles, tool } from "../index.js";
import { Pause } from "../middleware.js";
import { fileTools } from "../tools/index.js";
import { scriptedModel, toolContext } from "./index.js";

const book = tool({
  name: "book",
  description: "",
  async execute(_, ctx) {
    const seat = await ctx.step("choose", (step) => step.interrupt("Which seat?"));
    const number = await ctx.state("global").update("bookings", (count = 0) => count + 1);
    ctx.emit({ booked: seat });
    const { text } = await new Agent({ model: scriptedModel(["Enjoy."]) }).run("Greet", { parent: ctx });
    return `${ctx.metadata.name} has ${seat}, booking ${number}. ${text}${remark(ctx, { hint: "Pay next." })}`;
  },
});

test("a tool is tested by calling it: steps, questions, state, events and subagents work", async () => {
  const options = { metadata: { name: "Ana" }, store: memoryStore(), answer: () => "4B" };
  const ctx = toolContext(options);
  expect(await book.execute({}, ctx)).toBe("Ana has 4B, booking 1. Enjoy.\n[Pay next.]");
  expect([ctx.questions, ctx.emitted]).toEqual([["Which seat?"], [{ booked: "4B" }]]);
  expect(await book.execute({}, toolContext(options))).toContain("booking 2");
});

test("with no answer, a question pauses", async () => {
  const ctx = toolContext();
  await expect(book.execute({}, ctx)).rejects.toBeInstanceOf(Pause);
  expect(ctx.questions).toEqual(["Which seat?"]);
});

test("the built-in tools take it too", async () => {
  const files = storeFiles(memoryStore());
  const write = fileTools({ files }).find(({ name }) => name === "write_file");
  await write.execute({ path: "a.txt", content: "one" }, toolContext());
  expect(new TextDecoder().decode(await files.read("a.txt"))).toBe("one");
});
