import { expect, test } from "vitest";
import { localFiles } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { openIndex } from "../embeddings.js";
import { Agent, eraseOwner, memoryStore, pathRules, policy } from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { harnessOf, rag } from "./index.js";

function library() {
  const [store, embedded] = [memoryStore(), []];
  const embed = async (texts, { purpose } = {}) => {
    if (purpose !== "query") embedded.push(...texts);
    return texts.map(({ length }) => Float32Array.of(1, length));
  };
  const embedder = { id: "lengths", embed };
  const searcherOf = (files) => {
    const { tools } = harnessOf(rag, { files, model: scriptedModel([]), store, embedder });
    return async ({ use, ...options } = {}) => {
      const script = scriptedModel([
        { calls: [{ name: "search_documents", args: { query: "pay" } }] },
        "Done.",
      ]);
      await new Agent({ model: { ...script, local: true }, tools, store, use }).run("Go", options);
      return script.requests[1].messages.at(-1).parts[0].text;
    };
  };
  return { store, embedder, embedded, searcherOf };
}
const folder = (text) => localFiles(workspace({ "pay.md": text }));
const only = (text) => JSON.stringify([{ source: "pay.md", text }]);

test("each folder has its own index, which follows its documents", async () => {
  const { searcherOf, embedded } = library();
  const [ana, bo] = [folder("Ana's pay"), folder("Bo's pay")];
  for (const _ of [1, 2])
    expect([await searcherOf(ana)(), await searcherOf(bo)()]).toEqual([only("Ana's pay"), only("Bo's pay")]);
  expect(embedded).toEqual(["pay.md\n\nAna's pay", "pay.md\n\nBo's pay"]);
  await bo.write("pay.md", "Bo's new pay");
  expect(await searcherOf(bo)()).toBe(only("Bo's new pay"));
  expect(await searcherOf(bo)({ use: [policy([pathRules({ deny: ["pay.md"] })])] })).toBe("[]");
});

test("folders with no id get their own text, also at the same moment", async () => {
  const { searcherOf } = library();
  const texts = ["Ana's pay", "Bo's pay", "Cy's pay"];
  const searches = texts.map((text) => searcherOf({ ...folder(text), id: undefined })());
  expect(await Promise.all(searches)).toEqual(texts.map(only));
});

test("an owner's index is erased with the owner, and no other", async () => {
  const { searcherOf, embedded, store } = library();
  const search = searcherOf(folder("The pay"));
  for (const owner of ["ana", "bo"]) await search({ owner });
  const [[name], other] = await store.records.list("victor.folder-versions");
  await eraseOwner(store, "ana");
  const [[kept], ...rest] = await store.records.list("victor.folder-versions");
  expect([rest, await store.records.list(`victor.index:${kept === name ? other[0] : name}`)]).toEqual([
    [],
    [],
  ]);
  for (const owner of ["ana", "bo"]) expect(await search({ owner })).toBe(only("The pay"));
  expect(embedded).toHaveLength(3);
});

test("an index that was stored with no folder is used again, without another folder's text", async () => {
  const { searcherOf, embedded, embedder, store } = library();
  const documentOf = (id, text) => ({ id, text, metadata: { path: id } });
  const old = await openIndex({ embedder, store, name: "rag lengths" });
  await old.sync([documentOf("pay.md", "Ana's pay"), documentOf("other.md", "Bo's pay")]);
  expect(await searcherOf(folder("Ana's pay"))()).toBe(only("Ana's pay"));
  expect(embedded).toHaveLength(2);
});

test("a local-only thread gives a remote embedder nothing", async () => {
  const { searcherOf, embedded } = library();
  expect(await searcherOf(folder("The pay"))({ localOnly: true })).toContain("local-only");
  expect(embedded).toEqual([]);
});
