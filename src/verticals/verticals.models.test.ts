import { createClient } from "@libsql/client";
import { afterAll, expect, test } from "vitest";
import { onnxEmbedder } from "../../targets/node/embeddings.js";
import { localFiles } from "../../targets/node/index.js";
import { embedderFolder, startLlamaCpp } from "../../targets/node/models/servers.fixture.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { llamacpp } from "../adapters/providers/index.js";
import { openIndex } from "../embeddings.js";
import { callerOf } from "../tools/caller.fixture.js";
import { presets } from "../tools/index.js";
import { classification, dataAnalysis, rag } from "./index.js";
import { opened, pdf } from "./verticals.fixture.js";

const server = await startLlamaCpp();
afterAll(server.stop);
const real = {
  model: llamacpp("any", { baseURL: server.baseURL }),
  embedder: onnxEmbedder({ model: await embedderFolder() }),
};
const FILES = {
  "ferry.pdf": pdf("The ferry leaves at nine each morning."),
  "food.md": "Lunch is soup and bread.",
};

// How often so small a model is right is for benchmarks. These check what is made of its replies.
test("rag answers, and sorts the model's quotes by whether a source has them", async () => {
  const state = await opened(rag, FILES, real).run("answer", { question: "When does the ferry leave?" });
  expect([...state.citations, ...state.unsupported]).not.toEqual([]);
  for (const { quote, source } of state.citations)
    expect(FILES[source.split(",")[0]].toLowerCase()).toContain(quote.toLowerCase().replace(/\W+$/, ""));
  expect(state).toMatchObject({ answer: expect.stringMatching(/\w/), verified: !state.unsupported.length });
});

test("data analysis answers with the model's own query", async () => {
  const state = await opened(dataAnalysis, { "sales.csv": "city;amount\nOslo;1,5\nRome;2\n" }, real).run(
    "analyze",
    { path: "sales.csv", question: "What is the sum of amount?" },
  );
  const clean = createClient({ url: ":memory:" });
  await clean.executeMultiple(
    "CREATE TABLE sales (city, amount); INSERT INTO sales VALUES ('Oslo', 1.5), ('Rome', 2)",
  );
  expect(state.sql).toMatch(/from\W+sales/i);
  expect(state.result.rows).toEqual((await clean.execute(state.sql)).rows.map((row) => Array.from(row)));
});

test("classification labels by embeddings and by the model", async () => {
  const { run } = opened(classification, {}, real);
  const labels = ["food", "travel"];
  const { results } = await run("label", { texts: ["The soup was salty", "My flight is late"], labels });
  expect(results.map(({ label, confidence }) => confidence > 0.5 && label)).toEqual(labels);
  const [{ label, confidence }] = (await run("label_by_model", { texts: ["The soup was salty"], labels }))
    .results;
  expect([labels.includes(label), confidence >= 0.67]).toEqual([true, true]);
});

test("search_by_meaning finds a passage that shares no word with the query", async () => {
  const files = localFiles(workspace({ "a.md": "The ferry leaves at nine.", "b.md": "Lunch is soup." }));
  const { call } = callerOf(presets.full({ files, index: await openIndex({ embedder: real.embedder }) }));
  expect(await call("search_by_meaning", { query: "boat departure" })).toMatch(/^a\.md:1\n/);
});
