// What must hold on each runtime's own store. The tests beside each part use the store in memory.
import { expect, test } from "vitest";
import { newStore } from "../../core/journal/store.fixture.js";
import { openIndex } from "../../embeddings.js";
import { storeFiles } from "../../index.js";
import { backup, handOver, restore, sync } from "./index.js";
import { approve, inputsIn, newHub, say, sealed, threadsIn } from "./sync.fixture.js";

test("encrypted stores branch, delete and hand over through a hub", async () => {
  const [a, b, hub, paid] = [
    await sealed(await newStore()),
    await sealed(await newStore()),
    newHub({ store: await newStore() }),
    [],
  ];
  for (const thread of ["both", "gone"]) await say(a, thread, "one");
  await say(a, "paused", "pay rent");
  await hub.sync(b, { device: "Phone" });
  await hub.syncAll(a, b);
  await say(a, "both", "from a");
  await say(b, "both", "from b");
  await b.delete("gone");
  await handOver(a, "paused", "Phone");
  await hub.syncAll(a, b);
  await approve(b, "paused", paid);
  await hub.syncAll(b, a);
  expect(Object.values(await inputsIn(a)).sort()).toEqual([
    ["one", "from a"],
    ["one", "from b"],
    ["pay rent"],
  ]);
  expect([await threadsIn(b), paid]).toEqual([await threadsIn(a), ["pay rent"]]);
});

test("files and an index pass through a direct sync, a backup and a restore", async () => {
  const [a, b, c] = [await newStore(), await newStore(), await newStore()];
  await say(a, "t", "one");
  await storeFiles(a, { name: "notes" }).write("a/b.md", "Tromsø 🦭");
  await (await openIndex({ store: a, embedder: "none" })).add([
    { id: "x", text: "The ferry leaves at nine." },
  ]);
  expect(await sync(a, b)).toMatchObject({ sent: 3, received: 0 });
  await restore(c, await backup(b));
  expect(await c.list()).toEqual(await b.list());
  expect(new TextDecoder().decode(await storeFiles(c, { name: "notes" }).read("a/b.md"))).toBe("Tromsø 🦭");
  expect(await (await openIndex({ store: c, embedder: "none" })).search({ text: "ferry" })).toMatchObject([
    { id: "x" },
  ]);
  expect(await sync(c, a)).toMatchObject({ sent: 0, received: 0 });
});
