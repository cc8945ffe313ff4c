// Compiled by types.test.ts. Each @ts-expect-error is a mistake that the types must catch.
import * as v from "valibot";
import { expectTypeOf } from "vitest";
import * as z from "zod";
import {
  Agent,
  AgentBuilder,
  agentNode,
  append,
  END,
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
