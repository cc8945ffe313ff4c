import { expect, test } from "vitest";
import { Agent, memoryStore, storeFiles } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { presets } from "../index.js";

const edit = (old_text, new_text) => ({ name: "edit_file", args: { path: "a", old_text, new_text } });

test.each([
  ["other lines", edit("three", "3"), "1 more\ntwo\n3\n"],
  ["the same line, which is then not as it was shown", edit("more", "less"), "1 more\ntwo\nthree\n"],
  ["all of it", { name: "write_file", args: { path: "a", content: "new\n" } }, "1 more\ntwo\nthree\n"],
])("a reply's second approved change of a file is to %s", async (_, second, result) => {
  const files = storeFiles(memoryStore());
  await files.write("a", "one more\ntwo\nthree\n");
  const model = scriptedModel([{ calls: [edit("one", "1"), second] }, "Done"]);
  const agent = new Agent({ model, tools: presets.minimal({ files, needsApproval: true }) });
  const { thread, interrupts } = await agent.run("Go");
  for (const { id } of interrupts) await agent.resume(thread, { [id]: { approved: true } });
  expect([interrupts.length, new TextDecoder().decode(await files.read("a"))]).toEqual([2, result]);
});
