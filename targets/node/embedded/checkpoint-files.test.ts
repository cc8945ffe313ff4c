import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { agentTool } from "../../../src/core/agent/agent-tool.js";
import { wrapModel } from "../../../src/core/ports/model.js";
import { team } from "../../../src/core/teams/index.js";
import { Agent } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { workspace } from "../scratch.fixture.js";
import { openStore } from "../store.js";
import { digest } from "./checkpoint-files.js";

test("a file store deletes the checkpoints of a thread, its subagents and its members, which nothing has noted", async () => {
  const folder = workspace({ "notes.txt": "" });
  vi.stubEnv("VICTOR_CACHE", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  const store = await openStore(join(folder, "../threads.db"));
  onTestFinished(() => store.close());
  const saving = (replies) => {
    const model = scriptedModel(replies);
    return wrapModel(model, (request, call) => {
      const stem = join(folder, `${digest("model")}-${digest(call.conversation)}`);
      for (const ending of ["-9.kv", ".kv.123"]) writeFileSync(stem + ending, "");
      return model.generate(request, call);
    });
  };

  await new Agent({ model: saving(["Hi"]), store }).run("Hi", { thread: "t/kept" });
  const kept = readdirSync(folder);
  const helper = agentTool(new Agent({ model: saving(["Helped"]) }), { name: "help", description: "" });
  const model = saving([{ calls: [{ name: "help", args: { task: "Go" } }] }, "Done"]);
  await new Agent({ model, tools: [helper], store }).run("Go", { thread: "t" });
  const members = [
    { id: "ann", role: "writer" },
    { id: "bob", role: "editor" },
  ];
  await team({ model: saving(["One", "Two"]), formation: "sequential", members, store }).run("Go", {
    thread: "crew",
  });
  expect(readdirSync(folder)).toHaveLength(kept.length + 8);

  for (const thread of ["t", "crew"]) await store.delete(thread);
  expect(readdirSync(folder)).toEqual(kept);
});
