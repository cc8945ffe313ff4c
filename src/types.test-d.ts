// Compiled by types.test.ts. Each @ts-expect-error is a mistake that the types must catch.

import * as v from "valibot";
import { expectTypeOf } from "vitest";
import * as z from "zod";
import { createApp } from "./adapters/http/index.js";
import { driveRun, reduceThread } from "./client.js";
import {
  Agent,
  AgentBuilder,
  agentNode,
  agentTool,
  append,
  END,
  type Json,
  jsonSchema,
  type Model,
  type RunContext,
  START,
  StateGraph,
  type Tool,
  tool,
} from "./index.js";

declare const model: Model;
type Env = { token: string };
type Customer = { id: number };

const weather = tool({
  name: "weather",
  description: "",
  input: z.object({ city: z.string(), days: z.number().default(1) }),
  needsApproval: ({ days }) => days > 3,
  execute(input) {
    expectTypeOf(input).toEqualTypeOf<{ city: string; days: number }>();
    return { rows: [1] };
  },
  toModelOutput: ({ rows }) => rows.length,
});
const refund = tool({
  name: "refund",
  description: "",
  input: v.object({ amount: v.number() }),
  execute: async ({ amount }, ctx: RunContext<Env, Customer>) => amount + ctx.metadata.id,
});
const search = tool({
  name: "search",
  description: "",
  input: jsonSchema<{ q: string }>({}),
  execute: ({ q }) => q.length,
});
export const anyTools: Tool[] = [weather, search];

const agent = new Agent({ model, tools: [weather, refund, search] });
await agent.run("Hi", { context: { token: "t" }, metadata: { id: 1 } });
// @ts-expect-error: the tools say what the metadata is
await agent.run("Hi", { metadata: { id: "1" } });
new AgentBuilder<Env, Customer>().model(model).tools(weather, [refund]).build();

const output = z.object({ score: z.number() });
expectTypeOf((await agent.run("Hi", { output })).output).toEqualTypeOf<{ score: number } | undefined>();
for await (const event of agent.stream("Hi", { output })) {
  if (event.type === "content") expectTypeOf(event.text).toBeString();
  if (event.type === "stream_end")
    expectTypeOf(event.result.output?.score).toEqualTypeOf<number | undefined>();
}
const rated = await agent.run("Hi", { output });
if (rated.status === "done") expectTypeOf(rated.output).toEqualTypeOf<{ score: number }>();
else expectTypeOf(rated.output).toEqualTypeOf<undefined>();
expectTypeOf((await agent.state("t")).metadata).toEqualTypeOf<Customer | undefined>();

const book = tool({
  name: "book",
  description: "",
  input: z.object({ day: z.date() }),
  execute: async ({ day }) => ({ at: day, seats: [{ row: 1 }] }),
});
const typed = new Agent({ model, tools: [weather, refund, search, book] });
for await (const event of typed.stream("Hi")) {
  if (event.type === "tool_call") {
    // A default is not filled in yet, and a date is still text.
    if (event.name === "weather") expectTypeOf(event.args).toEqualTypeOf<{ city: string; days?: number }>();
    if (event.name === "book") expectTypeOf(event.args.day).toBeString();
    if (event.name === "search") expectTypeOf(event.args).toEqualTypeOf<{ q: string }>();
    // @ts-expect-error: that is an argument of another tool
    if (event.name === "refund") event.args.city;
    if (event.name === "a_subagents_tool") expectTypeOf((event.args as { id: number }).id).toBeNumber();
  }
  if (event.type === "tool_result" && event.name === "book") {
    if (event.isError) expectTypeOf(event.output).toEqualTypeOf<Json>();
    else expectTypeOf(event.output).toEqualTypeOf<{ at: string; seats: { row: number }[] }>();
  }
  reduceThread(undefined, event);
}
for await (const event of typed.chat().stream("Hi"))
  if (event.type === "tool_call" && event.name === "refund") expectTypeOf(event.args.amount).toBeNumber();
for await (const event of new Agent({ model, tools: anyTools }).stream("Hi"))
  if (event.type === "tool_call") expectTypeOf(event.args).toEqualTypeOf<Json>();
const driven = await driveRun(typed.stream("Hi", { output }), {
  resume: (answers) => typed.resumeStream("t", answers, { output }),
  ask: () => undefined,
});
expectTypeOf(driven.output?.score).toEqualTypeOf<number | undefined>();

// An agent with typed tools fits wherever one is wanted whose tools are unknown.
export const loose: Agent<Env, Customer> = typed;
export const loosest: Agent[] = [new Agent({ model, tools: [weather, book] }), new Agent({ model })];
export const named = new Agent<Env, Customer>({ model, tools: [weather, refund] });
agentTool(typed, { name: "clerk", description: "" });
createApp({ agent: typed });

for (const interrupt of (await agent.run("Hi")).interrupts) {
  if (interrupt.kind === "approval") expectTypeOf(interrupt.value.tool).toBeString();
}

interface State {
  n: number;
  log: string[];
  verdict?: "pass" | "fail";
}
const inner = new StateGraph<{ n: number }>()
  .addNode("a", () => {})
  .addEdge(START, "a")
  .compile();
const graph = new StateGraph<State>({ reducers: { log: append, n: (a, b) => a + b } })
  .addNode("work", async (state, ctx) => ({ n: state.n + 1, log: [await ctx.interrupt<string>("?")] }))
  .addNode("either", ({ n }) => (n ? { verdict: "pass" } : { log: [] }))
  .addNode("maybe", async ({ n }) => (n ? { n: 0 } : undefined))
  .addNode("nothing", async () => {})
  .addNode("fanned", ({ item }: State & { item: string }) => ({ log: [item] }))
  .addNode("inner", inner)
  .addNode(
    "rate",
    agentNode(new Agent({ model }), {
      input: ({ n }) => `${n}`,
      output,
      update: ({ output }) => ({ n: output.score }),
    }),
  )
  .addNode("parsed", () => JSON.parse("{}"))
  .addConditionalEdges("parsed", ({ n }) => n > 1, { true: "work", false: END })
  // @ts-expect-error: a stray key beside a good one
  .addNode("stray", () => ({ n: 1, count: 1 }))
  // @ts-expect-error: a stray key in an async node
  .addNode("strayLater", async (state) => ({ n: state.n, count: 1 }))
  // @ts-expect-error: only a stray key
  .addNode("strayAlone", async () => ({ count: 1 }))
  // @ts-expect-error: the wrong type
  .addNode("wrong", () => ({ n: "1" }))
  .addConditionalEdges("work", ({ n, log }) =>
    n ? END : log.map((item) => ({ node: "fanned", input: { item } })),
  )
  .compile();
expectTypeOf((await graph.invoke({ n: 0, log: [] })).state).toEqualTypeOf<State>();
// @ts-expect-error: append is for lists
new StateGraph<State>({ reducers: { n: append } });
