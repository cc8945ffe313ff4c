import { expect, test } from "vitest";
import { newStore } from "../../core/journal/store.fixture.js";
import { filesConformance } from "../../testing/index.js";
import { storeFiles } from "./store-files.js";

for (const { name, run } of filesConformance) test(name, async () => run(storeFiles(await newStore())));

test("files stay in the store, and each name is a workspace of its own", async () => {
  const store = await newStore();
  await storeFiles(store, { name: "ada" }).write("a", "hers");
  expect(await storeFiles(store).list(".")).toEqual([]);
  expect(await storeFiles(store, { name: "ada" }).stat("a")).toMatchObject({ size: 4 });
});

test("removing a folder leaves no record of what it held", async () => {
  const store = await newStore();
  const files = storeFiles(store);
  for (const path of ["a/b/c/d", "a/e"]) await files.write(path, "text");
  await files.remove("a");
  expect(await store.records.list("files:default")).toEqual([]);
});

test("of a file and a folder of one name that are made at once, one is refused", async () => {
  const files = storeFiles(await newStore());
  const outcomes = await Promise.allSettled([files.write("a", ""), files.write("a/b", "")]);
  expect(outcomes).toMatchObject([{ status: "fulfilled" }, { reason: { code: "not_a_directory" } }]);
});

test("a file that is too large or is no text or bytes is refused, and the old one stays", async () => {
  const files = storeFiles(await newStore());
  await files.write("a", "old");
  await expect(files.write("a", new Uint8Array(17e6))).rejects.toMatchObject({ code: "file_too_large" });
  await expect(files.write("a", undefined)).rejects.toMatchObject({ code: "invalid_argument" });
  expect(await files.stat("a")).toMatchObject({ kind: "file", size: 3 });
});
