import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { callerOf } from "../caller.fixture.js";
import { toolsOn } from "../tools.fixture.js";
import { dockerTool } from "./docker.js";

const JS =
  'test("adds", () => {});\ntest("breaks <&>", () => { throw new Error("tide is 3"); });\ntest.skip("later", () => {});\n';
/** In each, one test passes, one fails and one is skipped. */
const PROJECTS = {
  node: { "a.test.mjs": `import { test } from "node:test";\n${JS}` },
  vitest: {
    "package.json": '{ "devDependencies": { "vitest": "*" } }',
    "a.test.mjs": `import { test } from "vitest";\n${JS}`,
  },
  pytest: {
    "test_a.py":
      'import pytest\ndef test_adds(): pass\ndef test_breaks(): assert 0, "tide is 3"\n@pytest.mark.skip\ndef test_later(): pass\n',
  },
  go: {
    "go.mod": "module a\n",
    "a_test.go":
      'package a\nimport "testing"\nfunc Test_adds(t *testing.T) {}\nfunc Test_breaks(t *testing.T) { t.Fatal("tide is 3") }\nfunc Test_later(t *testing.T) { t.Skip() }\n',
  },
  cargo: {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
    "src/lib.rs":
      '#[test] fn adds() {}\n#[test] fn breaks() { panic!("tide is 3") }\n#[test] #[ignore] fn later() {}\n',
  },
};

test.each(Object.entries(PROJECTS))("%s is found, and its results are read", async (runner, project) => {
  // Go would build its standard library anew in each sandbox.
  const { call, root } = toolsOn(project, { sandbox: runner === "node" || runner === "cargo" });
  if (runner === "vitest") symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  expect(JSON.parse(await call("run_tests"))).toEqual({
    ...{ passed: 1, failed: 1, skipped: 1 },
    failures: [{ name: expect.stringContaining("breaks"), message: expect.stringContaining("tide is 3") }],
  });
  expect(JSON.parse(await call("run_tests", { name: "adds" }))).toMatchObject({ passed: 1, failed: 0 });
  expect(readdirSync(root).filter((name) => name.startsWith(".victor"))).toEqual([]);
});

test("tests that do not compile are no success", async () => {
  const { call } = toolsOn({ ...PROJECTS.cargo, "src/lib.rs": "fn (" });
  expect(await call("run_tests")).toMatch(
    /^error: No test failed, but the runner ended with 101.*unclosed delimiter/s,
  );
});

test("npm lists a project's packages, and a name is never an option", async () => {
  const { call } = toolsOn(
    {
      "package.json": '{ "dependencies": { "tide": "1" } }',
      "node_modules/tide/package.json": '{ "name": "tide", "version": "1.2.3" }',
    },
    { sandbox: true },
  );
  expect(await call("dependencies", { action: "list" })).toContain("tide@1.2.3");
  expect(await call("dependencies", { action: "update", name: "--global" })).toMatch(/begin with a dash/);
});

test("docker's command lines take no option from the model", async () => {
  const ran = [];
  const shell = { run: async (command) => ran.push(command.join(" ")) && { exitCode: 0 } };
  const { call } = callerOf([dockerTool(shell, { needsApproval: false })]);
  await call("docker", { action: "run", name: "alpine", args: ["-v", "/:/host"] });
  expect(await call("docker", { action: "run", name: "--privileged" })).toMatch(/begin with a dash/);
  expect(ran).toEqual(["docker run --rm --network=none --cap-drop=ALL --memory=1g alpine -v /:/host"]);
});

function shop(options) {
  const tools = toolsOn({ "notes.txt": "no database at all" }, { sandbox: true, ...options });
  const database = new Database(join(tools.root, "shop.db"));
  database.exec(
    "CREATE TABLE items (id, name, data); INSERT INTO items VALUES (9007199254740993, 'a;b', x'00ff'), (2, 'c', NULL)",
  );
  database.close();
  return {
    ...tools,
    query: (sql, params, name = "query_database") => tools.call(name, { path: "shop.db", sql, params }),
  };
}

test("SQLite is described and queried, with parameters and a cap on rows", async () => {
  const { query, call } = shop();
  expect(await query()).toContain("CREATE TABLE items");
  expect(await query("-- all\nSELECT * FROM items WHERE name = 'a;b';")).toBe(
    '["id","name","data"]\n["9007199254740993","a;b","[2 bytes]"]',
  );
  expect(await query("SELECT id FROM items WHERE name = ? OR id = ?", ["' OR 1 --", 2])).toBe('["id"]\n[2]');
  expect(
    await query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"),
  ).toMatch(/\[200\]\n\[There are more than 200/);
  expect(await query("SELECT nope FROM items")).toMatch(/^error: .*no such column/);
  expect(await call("query_database", { path: "notes.txt" })).toMatch(/not a database/);
});

test("SQLite is read-only unless writes are allowed, and a query that never ends is stopped", async () => {
  const { query, root } = shop();
  const before = readFileSync(join(root, "shop.db"));
  for (const sql of [
    "DELETE FROM items",
    "WITH a AS (SELECT 1) DELETE FROM items",
    "WITH a AS (SELECT 1) DELETE FROM items RETURNING id",
    "SELECT 1; DROP TABLE items",
    "VACUUM INTO 'copy'",
    "PRAGMA journal_mode = WAL",
  ])
    expect(await query(sql), sql).toMatch(/^error/);
  expect(await query("DELETE FROM items", [], "change_database")).toMatch(/^error/);
  expect(readFileSync(join(root, "shop.db"))).toEqual(before);

  const open = shop({ allowDatabaseWrites: true });
  expect(await open.query("DELETE FROM items WHERE id = ?", [2], "change_database")).toBe("Changed 1 row.");
  expect(await open.query("UPDATE items SET name = 'z' RETURNING name", [], "change_database")).toBe(
    '["name"]\n["z"]',
  );
  expect(await open.query("SELECT name FROM items")).toBe('["name"]\n["z"]');
  expect(await open.query("ATTACH '../x' AS x", [], "change_database")).toMatch(/^error: Only/);
  expect(
    await shop({ timeoutMs: 1500 }).query(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n",
    ),
  ).toMatch(/stopped after 1.5 s/);
});
