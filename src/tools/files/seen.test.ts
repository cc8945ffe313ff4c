import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";

// Each call is a turn of its own by a new agent, so only the journal can remember a read.
function open(contents = { a: "one\ntwo\n" }, options = {}) {
  const tools = toolsOn(contents, options);
  return {
    ...tools,
    save: (path = "a") => appendFileSync(join(tools.root, path), "mine\n"),
    write: () => tools.call("write_file", { path: "a", content: "new\n" }),
  };
}
const STALE = /^error: .* has changed since you read it/;

test.each([
  ["read_file", { path: "./a" }],
  ["read_file", { path: "a", end_line: 1 }],
  ["shell", { command: "cat a" }],
  ["write_file", { path: "a", content: "first\n" }],
])("after %s %j, a later edit is neither overwritten nor deleted", async (name, args) => {
  const { call, save, write, read } = open();
  await call(name, args);
  save();
  expect(await write()).toMatch(STALE);
  expect(await call("delete_file", { path: "a" })).toMatch(STALE);
  expect(read("a")).toContain("mine");
  await call("read_file", { path: "a" });
  expect(await write()).toBe("Replaced a.");
});

test("a model's own edits keep its view fresh, and do not freshen a stale one", async () => {
  const { call, save, write } = open();
  await call("read_file", { path: "a" });
  await call("edit_file", { path: "a", old_text: "one", new_text: "1" });
  expect(await write()).toBe("Replaced a.");
  save();
  expect(await call("edit_file", { path: "a", old_text: "new", new_text: "2" })).toBe("Edited a.");
  expect(await write()).toMatch(STALE);
});

test("a changed file has to be read again in full, which may take several calls", async () => {
  const { call, save, write } = open();
  await call("read_file", { path: "a" });
  save();
  await call("read_file", { path: "a", end_line: 2 });
  expect(await write()).toMatch(STALE);
  await call("read_file", { path: "a", start_line: 3 });
  expect(await write()).toBe("Replaced a.");
});

test("a cell or a conflict is not replaced by a number that has gone stale", async () => {
  const notebook = (...sources) =>
    JSON.stringify({ cells: sources.map((source) => ({ cell_type: "code", source })) });
  const { call, save, root } = open({ n: notebook("a"), c: "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n" });
  const edit = () => call("edit_notebook", { path: "n", action: "delete", cell: 1 });
  const resolve = () => call("resolve_conflict", { path: "c", keep: "ours" });
  const look = () => call("read_notebook", { path: "n" }).then(() => call("list_conflicts"));
  await look();
  writeFileSync(join(root, "n"), notebook("mine", "a"));
  save("c");
  expect([await edit(), await resolve()]).toEqual([
    expect.stringMatching(STALE),
    expect.stringMatching(STALE),
  ]);
  await look();
  expect([await edit(), await resolve()]).toEqual(["Edited n.", expect.stringMatching(/^Resolved/)]);
});

test("an approval does not cover a file that came to match after the preview", async () => {
  const { approve, root, read } = open({ a: "one" }, { needsApproval: true });
  const add = () => writeFileSync(join(root, "b"), "one");
  expect(await approve("replace_in_files", { old_text: "one", new_text: "1" }, add)).toMatch(
    /"b" has changed/,
  );
  expect([read("a"), read("b")]).toEqual(["one", "one"]);
});
