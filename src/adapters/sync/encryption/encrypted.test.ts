import { expect, test } from "vitest";
import { openIndex } from "../../../embeddings.js";
import { memoryStore, storeFiles } from "../../../index.js";
import { filesConformance, storeConformance } from "../../../testing/index.js";
import { changePassphrase, encrypted, isEncrypted, sync } from "../index.js";
import { dumpOf, inputsIn, KEY, say, sealed } from "../sync.fixture.js";

test.each(storeConformance)("an encrypted store $name", async ({ run }) => run(await sealed()));
test.each(filesConformance)("its files: $name", async ({ run }) => run(storeFiles(await sealed())));

test("the store underneath has no text, file name or key of state, and cannot be used by mistake", async () => {
  const inner = memoryStore();
  const store = await sealed(inner);
  await say(store, "t", "secret");
  await storeFiles(store).write("secret/secret.md", "secret");
  await (await openIndex({ store, embedder: "none" })).add([{ id: "secret", text: "secret" }]);
  await store.records.write("state:global:", [["secret", "secret"]]);
  await sync(store, await sealed());
  expect(await dumpOf(inner)).not.toMatch(new RegExp(`secret|${btoa("secret")}|agent\\.input`));
  expect([await isEncrypted(inner), await isEncrypted(store), await isEncrypted(memoryStore())]).toEqual([
    true,
    true,
    false,
  ]);
  for (const attempt of [() => say(inner, "t", "more"), () => sync(inner, memoryStore())])
    await expect(attempt()).rejects.toMatchObject({ code: "wrong_key" });
  await store.delete("t");
  expect([await inner.list(), await inner.records.list("victor.thread:t")]).toEqual([[], []]);
});

test("hidden keys are still listed in order, by prefix and in pages", async () => {
  const { records } = await sealed();
  await records.write(
    "state:global:",
    ["b", "a:2", "a:1", "ab", "a/c"].map((key) => [key, key]),
  );
  const keys = async (query) => (await records.list("state:global:", query)).map(([key]) => key);
  expect(await keys()).toEqual(["a/c", "a:1", "a:2", "ab", "b"]);
  expect(await keys({ prefix: "a:" })).toEqual(["a:1", "a:2"]);
  expect(await keys({ prefix: "a", after: "a/c", limit: 2 })).toEqual(["a:1", "a:2"]);
});

test("a passphrase opens the store however its letters are composed, until it is changed", async () => {
  const inner = memoryStore();
  const store = await encrypted(inner, { passphrase: "caf\u00e9" });
  await say(store, "t", "Hello");
  expect(await inputsIn(await encrypted(inner, { passphrase: "cafe\u0301 " }))).toEqual({ t: ["Hello"] });
  await expect(encrypted(inner, { passphrase: "cafe" })).rejects.toMatchObject({ code: "wrong_key" });

  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, [
    "encrypt",
    "decrypt",
  ]);
  await changePassphrase(store, { key });
  await expect(encrypted(inner, { passphrase: "caf\u00e9" })).rejects.toMatchObject({ code: "wrong_key" });
  await expect(sealed(inner)).rejects.toMatchObject({ code: "wrong_key" });
  expect(await inputsIn(await encrypted(inner, { key }))).toEqual({ t: ["Hello"] });
});

test("two that open a new store at once get one key", async () => {
  const inner = memoryStore();
  const [first, second] = await Promise.all([sealed(inner), sealed(inner)]);
  await say(first, "t", "Hello");
  expect(await inputsIn(second)).toEqual({ t: ["Hello"] });
});

test.each([
  [{}, /passphrase/],
  [{ passphrase: undefined }, /variable/],
  [{ passphrase: " " }, /not empty/],
  [{ passphrase: "a", key: KEY }, /not both/],
  [{ key: "x".repeat(32) }, /32 random bytes/],
  [{ key: new Uint8Array(16) }, /32 random bytes/],
  [{ password: "a" }, /no option/],
])("the secret %j is refused", (options, message) =>
  expect(encrypted(memoryStore(), options)).rejects.toThrow(message),
);

test("a store that has data in the clear is refused and left as it is", async () => {
  const store = memoryStore();
  await storeFiles(store).write("a.md", "Hello");
  await expect(sealed(store)).rejects.toThrow("in the clear");
  await expect(sealed(await sealed())).rejects.toThrow("open already");
  expect(await isEncrypted(store)).toBe(false);
});

const flipped = (text) => `${text.slice(0, 40)}${text[40] === "A" ? "B" : "A"}${text.slice(41)}`;

test.each([
  ["changed", ([first, ...rest]) => [{ ...first, data: flipped(first.data) }, ...rest]],
  ["swapped", ([first, second, ...rest]) => [second, first, ...rest]],
  ["left out", ([first, , ...rest]) => [first, ...rest]],
  ["from another thread", (_, other) => other],
  [
    "added in the clear",
    (entries) => [...entries, { v: 1, type: "answer", scope: "", at: 0, data: { id: "x" } }],
  ],
])("an entry that was %s is noticed", async (_, tamper) => {
  const inner = memoryStore();
  const store = await sealed(inner);
  for (const thread of ["t", "other"]) await say(store, thread, "Hello");
  const entries = tamper(await inner.read("t"), await inner.read("other"));
  await inner.delete("t");
  await inner.lease("t", { epoch: "x", ttlMs: 1000 });
  await inner.append("t", { epoch: "x", position: 0, entries, release: true });
  await expect(say(store, "t", "More")).rejects.toMatchObject({ code: "tampered" });
});

test("a record that was moved to another key is noticed", async () => {
  const inner = memoryStore();
  const { records } = await sealed(inner);
  await records.write("mine", [["a", 1]]);
  await inner.records.write("mine", [["b", await inner.records.get("mine", "a")]]);
  await expect(records.get("mine", "b")).rejects.toMatchObject({ code: "tampered" });
});
