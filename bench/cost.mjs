// What one run on a new thread costs a SQL store.
import { createClient } from "@libsql/client";
import { team } from "../dist/src/core/teams/index.js";
import { Agent, END, START, StateGraph, tool } from "../dist/src/index.js";
import { scriptedModel } from "../dist/src/testing/index.js";
import { openStore } from "../dist/targets/workers/index.js";

const TEXT = "word ".repeat(40);

function agentWith(store, calls) {
  const look = tool({ name: "look", description: "Looks", execute: () => TEXT });
  const steps = Array.from({ length: calls }, (_, at) => ({ calls: [{ name: "look", args: { at } }] }));
  return new Agent({ model: scriptedModel([...steps, TEXT]), tools: [look], store });
}

const RUNS = {
  "an answer": (store) => agentWith(store, 0).run(TEXT),
  "ten tool calls": (store) => agentWith(store, 10).run(TEXT),
  "ten graph steps": (store) =>
    new StateGraph()
      .addNode("work", ({ n }) => ({ n: n + 1, text: `${n} ${TEXT}` }))
      .addEdge(START, "work")
      .addConditionalEdges("work", ({ n }) => (n < 10 ? "work" : END))
      .compile({ store })
      .invoke({ n: 0 }),
  "a team of three": (store) =>
    team({
      formation: "sequential",
      members: [..."abc"].map((id) => ({ id, model: scriptedModel([TEXT]) })),
      store,
    }).run(TEXT),
};

export const subjects = Object.keys(RUNS);

export async function measure(subject) {
  const client = createClient({ url: ":memory:" });
  let requests = 0;
  const counted =
    (method) =>
    (...args) => {
      requests++;
      return client[method](...args);
    };
  const store = await openStore({ execute: counted("execute"), batch: counted("batch") });
  const one = async (sql) => (await client.execute(sql)).rows[0][0];
  const before = await one("SELECT total_changes()");
  requests = 0;
  await RUNS[subject](store);
  return {
    requests,
    "row changes": (await one("SELECT total_changes()")) - before,
    "rows kept": 1 + (await one("SELECT count(*) FROM victor_commits")),
    "kB kept":
      (await one("SELECT sum(length(body) + length(thread) + length(epoch)) FROM victor_commits")) / 1000,
  };
}

export const targets = () => [];
