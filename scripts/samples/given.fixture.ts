// The names that a sample in the docs may use without declaring them. Its types are what the samples are checked with.
import * as core from "victor-edge";
import * as embeddings from "victor-edge/embeddings";
import * as evaluation from "victor-edge/evaluation";
import { localWorkspace, openStore } from "victor-edge/node";
import * as providers from "victor-edge/providers";
import { team } from "victor-edge/teams";
import { scriptedModel } from "victor-edge/testing";
import { Scheduler } from "victor-edge/workflows";
import * as z from "zod";

declare global {
  type Binding = { getByName(name: string): { fetch(request: Request): Promise<Response> } };
  type Env = Record<"MODEL" | "MODEL_URL" | "MODEL_KEY" | "TOKEN", string> & {
    DB: never;
    CHAT: Binding;
    THREADS: Binding;
    SHARED: Binding;
  };
}

type State = { urls: string[]; summaries: string[]; approved: boolean; score: number } & Record<
  "draft" | "topic" | "notes",
  string
>;

const { Agent, START, StateGraph, tool } = core;

/** Fresh for each sample. `blocks` has its page's latest block of each language. The thread "t1" has one turn. */
export async function given(blocks: Record<string, string>) {
  const model = {
    ...scriptedModel(({ messages }) => {
      const asked = JSON.stringify(messages.at(-1));
      if (asked.includes("Refund order")) return { calls: [{ name: "refund", args: {} }] };
      return asked.includes("score") ? '{"score": 4}' : "Done.";
    }),
    local: true,
  };
  const store = await openStore("given.db");
  const execute = () => "ok";
  const weather = tool({ name: "weather", description: "Forecast", effects: ["network"], execute });
  const refund = tool({ name: "refund", description: "Refunds", needsApproval: true, execute });
  const agent = new Agent({ model, store, tools: [refund], use: [core.fitContext()] });
  await agent.run("Hello", { thread: "t1" });
  const research = new StateGraph<State>()
    .addNode("a", () => ({ notes: "" }))
    .addEdge(START, "a")
    .compile({ store });
  const members = [{ id: "a" }, { id: "b" }];
  const embedder: core.Embedder = {
    id: "length",
    embed: async (texts) => texts.map(({ length }) => Float32Array.of(1, length)),
  };
  const cases = Array.from({ length: 30 }, (_, index) => ({
    id: `${index}`,
    input: `Say done, ${index}`,
    expected: "Done",
  }));
  const { files, shell } = localWorkspace(".");

  return {
    ...{ ...providers, ...embeddings, ...evaluation, ...core, team, Scheduler, z },
    ...{ model, teacher: model, store, otherStore: core.memoryStore(), agent, critic: agent, files, shell },
    ...{
      execute,
      weather,
      search: weather,
      tools: [weather],
      manyTools: [weather],
      routerTool: (_: string) => weather,
    },
    ...{
      builder: new StateGraph<State>(),
      research,
      release: research,
      fetchPage: () => ({}),
      summarise: async (url: string) => url,
    },
    ...{ members, desk: team({ formation: "sequential", members, model, store }) },
    ...{
      embedder,
      index: await embeddings.openIndex({ embedder }),
      metadata: { year: 2026 },
      onProgress() {},
    },
    ...{
      cases,
      scorers: { contains: evaluation.scorers.contains },
      text: JSON.stringify(cases[0]),
      privateText: "Hello",
    },
    ...{ yamlText: blocks.yaml, post: async (_: unknown) => "posted", schedulesOn: (_: core.Store) => [] },
    ...{
      thread: "t2",
      token: "secret",
      address: "",
      auth: () => ({ owner: "ada" }),
      signal: AbortSignal.timeout(1000),
    },
    harbour: { name: "harbour", description: "", prompt: "" },
    aiTool: { description: "Forecast", inputSchema: z.object({}), execute },
    calculator: { name: "calculator", description: "Adds", schema: z.object({}), invoke: async () => "2" },
  };
}
