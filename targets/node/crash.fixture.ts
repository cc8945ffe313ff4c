// A process that takes thread "t" to its end: node crash.js <folder> [<commit> <before|after>].
// With the last two it kills itself at that commit. Each tool notes its run in <folder>/ran.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { sleep } from "../../src/core/async.js";
import { Agent, agentTool, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openStore } from "./store.js";

const [folder, fatalCommit, when] = process.argv.slice(2);

const noting = (name, ms, options = {}) =>
  tool({
    name,
    description: name,
    ...options,
    async execute() {
      appendFileSync(join(folder, "ran"), `${name}\n`);
      await sleep(ms);
      return name;
    },
  });

/** Replies by how far the conversation is, so that any process gives the same reply. */
const playing = (...replies) =>
  scriptedModel(({ messages }) => replies[messages.filter(({ role }) => role === "assistant").length]);
const calls = (...names) => ({ calls: names.map((name) => ({ name, args: { task: "Go" } })) });

const file = await openStore(join(folder, "agent.db"));
let commits = 0;
const dieIf = (moment) =>
  commits === Number(fatalCommit) && when === moment && process.kill(process.pid, "SIGKILL");
const store = {
  ...file,
  async append(...args) {
    commits++;
    dieIf("before");
    const stored = await file.append(...args);
    dieIf("after");
    return stored;
  },
};

const reads = { effects: ["read"] };
const helper = new Agent({
  model: playing(calls("look", "mail"), "Helped."),
  tools: [noting("look", 1, reads), noting("mail", 1)],
});
const agent = new Agent({
  store,
  model: playing(calls("fast", "slow", "save"), calls("helper"), calls("pay"), "Done."),
  tools: [
    noting("fast", 1, reads),
    noting("slow", 40, reads),
    noting("save", 1),
    noting("pay", 100, { needsApproval: true }),
    agentTool(helper, { name: "helper", description: "Helps" }),
  ],
});

if (process.send) {
  // Racing: wait for the starting signal, then answer the approval.
  process.send("ready");
  const { answers, takeover } = await new Promise((resolve) => process.once("message", resolve));
  const outcome = await agent.resume("t", answers, { takeover }).catch((error) => error);
  process.send(outcome.code ?? outcome.status, () => process.disconnect());
} else {
  const { interrupts } = await agent.run("Go", { thread: "t", key: "once", takeover: true });
  const answers = Object.fromEntries(interrupts.map(({ id }) => [id, { approved: true }]));
  if (when === "pause") console.log(JSON.stringify(answers));
  else await agent.resume("t", answers);
}
