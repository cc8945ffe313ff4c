import { END, START } from "../../../../src/core/graph/definition.js";
import { StateGraph } from "../../../../src/core/graph/state-graph.js";
import { renderWorkflow } from "../../../../src/core/workflows/render.js";
import { answersFrom } from "../approvals.js";
import { withThreads } from "../data.js";
import { usageError } from "../exit.js";
import { AGENT_FLAGS, type Command } from "../flags.js";
import { localAgent } from "../local-agent.js";
import { note, oneLine, print, printJson, printTable } from "../terminal.js";
import { readThread } from "../thread.js";
import { checkBindings, chooseWorkflow, inputFrom, loadBindings, workflowsAt } from "../workflow/load.js";
import { WorkflowRun } from "../workflow/run.js";

export const validate: Command = {
  summary: "Check a workflow file. With --handlers, also that nothing it names is missing",
  operands: ["<file>", "[name]"],
  flags: ["handlers", "preset"],
  async run([file = "", name], flags) {
    const { workflows } = await workflowsAt(file);
    const bindings = await loadBindings(flags);
    for (const workflow of name ? [chooseWorkflow(workflows, name)] : Object.values(workflows)) {
      if (flags.handlers) checkBindings(workflow, bindings, await localAgent(flags));
      const count = workflow.nodes.length;
      print(`${workflow.name}: valid, ${count} ${count === 1 ? "node" : "nodes"}`);
    }
  },
};

export const render: Command = {
  summary: "Print a workflow as a Mermaid flowchart",
  operands: ["<file>", "[name]"],
  flags: [],
  run: async ([file = "", name]) =>
    print(renderWorkflow(chooseWorkflow((await workflowsAt(file)).workflows, name))),
};

export const runWorkflow: Command = {
  summary: "Run a workflow, and print its last state as JSON",
  operands: ["<file>", "[name]"],
  flags: ["input", "handlers", "thread", ...AGENT_FLAGS],
  async run([file = "", name], flags) {
    const { workflows, vertical } = await workflowsAt(file);
    const workflow = chooseWorkflow(workflows, name);
    const input = inputFrom(flags);
    return withThreads(flags, "create", (store) =>
      WorkflowRun.use({ file, workflow, store, flags: { vertical, ...flags } }, (run) => run.start(input)),
    );
  },
};

export const resumeWorkflow: Command = {
  summary: "Continue a workflow that paused, stopped, failed or crashed",
  operands: ["<file>", "<thread>"],
  flags: ["answer", "approve", "decline", "takeover", "handlers", ...AGENT_FLAGS],
  run: ([file = "", thread = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      const { status, interrupts, metadata } = await readThread(store, thread);
      const { workflow: name, preset } = (metadata ?? {}) as { workflow?: string; preset?: string };
      if (!name) throw usageError(`Thread "${thread}" was not started by victor workflow run.`);
      const { workflows, vertical } = await workflowsAt(file);
      const workflow = chooseWorkflow(workflows, name);
      const answers = answersFrom(flags, interrupts);
      if (status === "running" && !flags.takeover) note("Waiting for the thread. --takeover does not wait.");
      return WorkflowRun.use(
        { file, workflow, store, flags: { preset, vertical, ...flags, thread } },
        (run) => run.resume(answers),
      );
    }),
};

export const history: Command = {
  summary: "Print the steps of a workflow's thread",
  operands: ["<thread>"],
  flags: ["db", "json"],
  run: ([thread = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      // Reading a history runs no node, so any graph can do it.
      const reader = new StateGraph().addEdge(START, END).compile({ store });
      const steps = await reader.history(thread);
      if (flags.json) {
        for (const step of steps) printJson(step);
        return;
      }
      let before = new Map<string, string>();
      const rows = steps.map(({ step, ran, next, state }) => {
        const after = new Map(Object.entries(state).map(([key, value]) => [key, JSON.stringify(value)]));
        const changed = [...after].filter(([key, value]) => before.get(key) !== value);
        before = after;
        const changes = oneLine(changed.map(([key, value]) => `${key}=${value}`).join(" "), 60);
        return [`${step}`, ran.join(", ").replace(START, "(input)"), next.join(", "), changes];
      });
      printTable([["STEP", "RAN", "NEXT", "CHANGED"], ...rows]);
      const { status, reason, error } = await reader.state(thread);
      print(`Status: ${[status, reason, error?.message].filter(Boolean).join(", ")}`, "dim");
    }),
};
