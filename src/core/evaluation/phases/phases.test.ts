import { expect, test } from "vitest";
import { localShell } from "../../../../targets/node/index.js";
import { workspace } from "../../../../targets/node/scratch.fixture.js";
import { Agent, agentTool, tool } from "../../../index.js";
import { scriptedModel } from "../../../testing/index.js";
import { shellTool } from "../../../tools/index.js";
import { counted } from "../../agent/agent.fixture.js";
import {
  commandCheck,
  completion,
  effectGate,
  perception,
  planCheck,
  planning,
  rubricCheck,
} from "../index.js";

const json = JSON.stringify;
const call = (name, args = {}) => ({ calls: [{ name, args }] });
const save = tool({ name: "save", description: "", execute() {} });
const lastWords = (model, request) => model.requests[request].messages.at(-1).parts[0].text;

test("a failed check sends its reason back twice, and then the run is stopped", async () => {
  const model = scriptedModel(() => "No");
  const result = await new Agent({
    model,
    use: [completion([({ answer }) => answer === "Yes" || "Say yes."])],
  }).run("Go");
  expect([result.status, result.reason, model.requests.length, lastWords(model, 2)]).toEqual([
    "stopped",
    "unverified",
    3,
    "[That is not finished. Say yes.]",
  ]);
});

test("a command's output goes back to the model until it passes", async () => {
  const shell = localShell(workspace());
  const model = scriptedModel(["Done", call("shell", { command: "touch ready" }), "Done"]);
  const agent = new Agent({
    model,
    tools: [shellTool(shell, { needsApproval: false })],
    use: [completion([commandCheck(shell, ["ls", "ready"])])],
  });
  expect((await agent.run("Go")).status).toBe("done");
  expect(lastWords(model, 1)).toMatch(/`ls ready` ended with \d:\n.*No such file/);
});

const perceived = (intent) => JSON.stringify({ intent, requirements: [] });

test("the gate takes an effect of a subagent, and not a subagent that only says so", async () => {
  const statusWith = async (script) => {
    const helper = agentTool(new Agent({ model: scriptedModel(script), tools: [save] }), {
      name: "help",
      description: "",
    });
    const model = scriptedModel([call("help", { task: "Save" }), "I have saved it.", perceived("change")]);
    return (
      await new Agent({ model, tools: [helper], use: [completion([effectGate()], { maxRetries: 0 })] }).run(
        "Go",
      )
    ).status;
  };
  expect([await statusWith([call("save"), "I saved it."]), await statusWith(["I saved it."])]).toEqual([
    "done",
    "stopped",
  ]);
});

test("the gate goes by what the run did and what was asked, in any language", async () => {
  const fetchPage = counted({ name: "fetch", effects: ["read", "network"] });
  const send = counted({ name: "send", effects: ["network"] });
  const statusOf = async (script, gate = effectGate()) => {
    const use = [completion([gate], { maxRetries: 0 })];
    return (await new Agent({ model: scriptedModel(script), tools: [fetchPage, send], use }).run("Go"))
      .status;
  };
  expect(await statusOf(["Jeg har oppdatert filen.", perceived("change")])).toBe("stopped");
  expect(await statusOf([call("fetch"), "Listo.", perceived("change")])).toBe("stopped");
  expect(await statusOf([call("send"), "Listo."])).toBe("done");
  expect(await statusOf(["I wrote it in Go.", perceived("question")])).toBe("done");
  const own = effectGate([[/sendt/, ["network"]]]);
  expect([await statusOf(["Den er sendt."], own), await statusOf(["Hei."], own)]).toEqual([
    "stopped",
    "done",
  ]);
});

test("perception and a plan feed the checks, and each dimension of a rubric must pass", async () => {
  const marks = (tone) => json({ facts: { reason: "", mark: 10 }, tone: { reason: "Curt.", mark: tone } });
  const judge = scriptedModel([marks(4), marks(5)]);
  const dimensions = {
    facts: { question: "Right?", minimum: 0.5 },
    tone: { question: "Kind?", minimum: 0.5 },
  };
  const model = scriptedModel([
    json({ intent: "change", requirements: ["Be kind", "Be right"] }),
    json({ steps: ["Look", "Save"] }),
    ...[call("finish_step", { step: 1 }), "Done", call("finish_step", { step: 2 }), "Done", "Done, gladly"],
  ]);
  const use = [perception(), planning(), completion([planCheck, rubricCheck({ model: judge, dimensions })])];
  expect(await new Agent({ model, use }).run("Go")).toMatchObject({ status: "done", text: "Done, gladly" });
  expect([2, 4, 6].map((request) => lastWords(model, request))).toEqual(
    [/- Be kind.*2\. \[ \] Save/s, /still open:\n2\. Save/, /tone: Curt/].map((words) =>
      expect.stringMatching(words),
    ),
  );
  expect(lastWords(judge, 0)).toContain("It must meet: Be kind; Be right");
});

test("a judge that cannot be read fails the run, and passes nothing", async () => {
  const use = [completion([rubricCheck({ model: scriptedModel(() => "Looks good") })])];
  await expect(new Agent({ model: scriptedModel(["Done"]), use }).run("Go")).rejects.toMatchObject({
    code: "invalid_output",
  });
});
