// Agents that tests run in more than one runtime.
import * as z from "zod";
import { llamacpp } from "../../src/adapters/providers/index.js";
import { call, resultsIn } from "../../src/core/agent/agent.fixture.js";
import { Agent, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";

/** Pauses for approval, and then answers with who was paid and which runtime paid. */
export function payingAgent(store, runtime: string) {
  const pay = tool({
    name: "pay",
    description: "Pays the customer",
    needsApproval: true,
    execute: (_, { metadata }) => `${metadata.customer} was paid in ${runtime}`,
  });
  return new Agent({
    model: scriptedModel((request) => resultsIn(request)[0] ?? call("pay")),
    tools: [pay],
    store,
  });
}

/** A question that only a tool can answer, and that the test model reliably calls it for. */
export function tripTask() {
  const paths: string[] = [];
  const readFile = tool({
    name: "read_file",
    description: "Read a text file",
    input: z.object({ path: z.string() }),
    execute: ({ path }) => {
      paths.push(path);
      return "The trip goes to Valparaiso.";
    },
  });
  const options = { system: "Never guess what a file says: read it first.", tools: [readFile] };
  return { options, paths, question: "Read the file trip.txt. What city does it name?" };
}

export async function askRealModel(store, baseURL: string) {
  const { options, paths, question } = tripTask();
  const agent = new Agent({
    ...options,
    model: llamacpp("any", { baseURL }),
    store,
    temperature: 0,
    maxOutputTokens: 40,
    maxSteps: 3,
  });
  const { thread } = await agent.run(question);
  const { status, text } = await agent.state(thread);
  return { status, text, paths };
}
