import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { localWorkspace } from "../../../targets/node/index.js";
import { workspace } from "../../../targets/node/scratch.fixture.js";
import { callerOf } from "../../tools/caller.fixture.js";
import { opened } from "../verticals.fixture.js";
import { dataAnalysis } from "./index.js";
import { dataTools } from "./tools.js";

function toolsFor(contents) {
  const root = workspace(contents);
  const { call } = callerOf(dataTools({ ...localWorkspace(root), needsApproval: false }));
  return { root, call: async (name, args) => JSON.stringify(await call(name, args)).replaceAll("\\", "") };
}

test("a workflow passes its options on, and reports the header and what was left out", async () => {
  const { run } = opened(dataAnalysis, { "a.csv": "Hours\nn,t\na,7:30\nb,36:00\n,43:30" }, { sandbox: true });
  expect((await run("describe", { path: "a.csv", skip: [5], types: { t: "number" } })).table).toMatchObject({
    headerRow: 2,
    columns: { t: { type: "number", max: 36 } },
    leftOut: [{ row: 1 }, { row: 5 }],
  });
});

test("a query is refused if it would sum text, or if its file has changed", async () => {
  const { root, call } = toolsFor({ "a.csv": "n;x\na;1,200.5\nb;tbd\nc;3" });
  const sum = () => call("query_tables", { sql: "SELECT sum(x) FROM a" });
  await call("load_table", { path: "a.csv" });
  expect(await sum()).toContain("would give a wrong result");
  await call("load_table", { path: "a.csv", types: { x: "number" } });
  expect(await sum()).toContain("[[1203.5]]");
  writeFileSync(join(root, "a.csv"), "n;x\na;5");
  expect(await sum()).toContain("has changed");
});

test("an id or a year is spelled whole, and an amount divides exactly", async () => {
  const { call } = toolsFor({ "a.csv": "id,year,x\n7,2025,3" });
  await call("load_table", { path: "a.csv" });
  expect(await call("query_tables", { sql: "SELECT year || '-' || id, x / 2 FROM a" })).toContain(
    '[["2025-7",1.5]]',
  );
});

test("tables that were stored with no digest still answer, beside new ones", async () => {
  const { root, call } = toolsFor({ "a.csv": "x\n1", "b.csv": "x\n2", ".victor-tables/tables.db": "" });
  const database = new Database(join(root, ".victor-tables/tables.db"));
  database.exec(`CREATE TABLE _sources (name TEXT PRIMARY KEY, source TEXT); CREATE TABLE a (x REAL);
    INSERT INTO _sources VALUES ('a', '["a.csv",""]'); INSERT INTO a VALUES (1)`);
  database.close();
  expect(await call("query_tables", { sql: "SELECT x FROM a" })).toContain("[[1]]");
  await call("load_table", { path: "b.csv" });
  expect(await call("query_tables", { sql: "SELECT a.x, b.x FROM a, b" })).toContain("[[1,2]]");
});

test("a chart and an export say what they left out or changed, and cut no cell", async () => {
  const { call } = toolsFor({ "a.csv": `n,x,long\n=a,1,${"x".repeat(10_001)}\nb,,` });
  await call("load_table", { path: "a.csv" });
  const sql = "SELECT n, x FROM a";
  expect(await call("draw_chart", { kind: "bar", sql, title: "T", path: "a.svg" })).toContain("NULL: 1 of");
  expect(await call("export_csv", { sql, path: "b.csv" })).toContain("formula: 1.");
  expect(await call("export_csv", { sql: "SELECT * FROM a", path: "c.csv" })).toContain("would be cut");
});
