import { expect, test } from "vitest";
import { Agent, memoryStore, storeFiles, tool, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { presets, undoTurn } from "../index.js";
import { virtualShell } from "../virtual-shell/index.js";

const write = (path, content) => ({ name: "write_file", args: { path, content } });
const shell = (command) => ({ name: "shell", args: { command } });
const UNDO = { name: "undo_changes", args: {} };

/** An agent whose workspace is in its store. The model makes the calls that its input lists. */
function agentOn(store) {
  const files = storeFiles(store);
  const model = scriptedModel(({ messages }) => {
    const { role, parts } = messages.at(-1);
    return role === "user" ? { calls: JSON.parse(parts[0].text) } : parts.at(-1).text;
  });
  const own = tool({ name: "format", description: "", execute: () => files.write("a", "formatted") });
  const others = [
    { ...own, name: "build", effects: ["exec"] },
    { ...own, name: "weather", effects: ["read", "network"], execute: () => "Sunny" },
  ];
  return new Agent({
    model,
    store,
    tools: [...presets.default({ files, shell: virtualShell(files) }), own, ...others],
  });
}

async function after(...turns) {
  const store = memoryStore();
  const files = storeFiles(store);
  const turn = async (...calls) => (await agentOn(store).run(JSON.stringify(calls), { thread: "t" })).text;
  for (const calls of turns) await turn(...calls);
  const contents = async () => {
    const texts = (await files.list(".")).map(async ({ name }) =>
      new TextDecoder().decode(await files.read(name)),
    );
    return (await Promise.all(texts)).join(" ").replaceAll("\n", "");
  };
  const undo = (options) =>
    undoTurn(store, "t", files, options).catch(({ code, message }) => `${code}: ${message}`);
  return { store, turn, contents, undo };
}

test("a turn that only ran a command is never passed over in silence", async () => {
  const { undo, turn, contents } = await after([write("a", "1")], [shell("echo 2 > b")], [shell("ls")]);
  expect(await undo()).toMatch(/^cannot_undo: The latest turn called shell/);
  expect(await turn(UNDO)).toMatch(/changed b through shell, which cannot be undone.*the one before/);
  expect(await contents()).toBe("1 2");
  expect([await undo(), await contents()]).toEqual([["a"], "2"]);
});

test("nor is one that called a tool of the user's own", async () => {
  const { undo } = await after([write("b", "1")], [{ name: "format", args: {} }]);
  expect(await undo()).toMatch(/^cannot_undo: The latest turn called format/);
});

test("a tool of the user's own counts by the effects that it declares", async () => {
  const { undo } = await after(
    [write("b", "1"), { name: "build", args: {} }],
    [{ name: "weather", args: {} }],
  );
  expect(await undo()).toMatch(/^cannot_undo: .*build/);
});

test("a turn with edits and commands says what would stay, unless the commands changed nothing", async () => {
  const { undo, contents } = await after(
    [write("a", "1"), write("b", "1"), shell("echo 2 >> b")],
    [write("c", "3"), shell("ls")],
  );
  expect(await undo()).toEqual(["c"]);
  expect(await undo()).toMatch(/changed b through shell.*other changes \(a\)/);
  expect([await undo(), await contents()]).toEqual([["a"], "12"]);
  expect(await undo()).toMatch(/^nothing_to_undo/);
});

/** `store`, whose call number `at` fails, before or after it took effect. After a crash all later calls fail. */
function faulty(store, at, { lands, crashes }) {
  let calls = 0;
  const wrapped = (target) =>
    Object.entries(target).flatMap(([name, method]) => {
      if (typeof method !== "function") return [];
      const call = async (...args) => {
        const number = ++calls;
        if (number < at || (number > at && !crashes)) return method(...args);
        if (number === at && lands) await method(...args);
        throw new VictorError("store_failed", "The store is away.");
      };
      return [[name, call]];
    });
  const view = { ...Object.fromEntries(wrapped(store)), records: Object.fromEntries(wrapped(store.records)) };
  return { view, hasFailed: () => calls >= at };
}

const FAULTS = [false, true].flatMap((lands) => [false, true].map((crashes) => ({ lands, crashes })));
const HISTORY = [
  [write("a", "1"), write("b", "1")],
  [write("a", "2"), write("b", "2"), write("b", "3"), write("c", "3")],
];
const freed = async (store) => {
  await store.lease("t", { epoch: "next", ttlMs: 1000, takeover: true });
  await store.renew("t", "next", 0);
};

test.each(FAULTS)("undoTurn is finished later, on the same turn, after %j at any call", async (fault) => {
  for (let at = 1; ; at++) {
    const { store, undo, contents } = await after(...HISTORY);
    const { view, hasFailed } = faulty(store, at, fault);
    await undoTurn(view, "t", storeFiles(view), { key: "k" }).catch(() => {});
    await freed(store);
    expect([await undo({ key: "k" }), await contents()], `call ${at}`).toEqual([["a", "b", "c"], "1 1"]);
    expect([await undo(), await contents()], `call ${at}`).toEqual([["a", "b"], ""]);
    if (!hasFailed()) return expect(at).toBeGreaterThan(10);
  }
});

test.each(FAULTS)("so is undo_changes, after %j at any call", async (fault) => {
  for (let at = 1; ; at++) {
    const { store, turn, contents } = await after(...HISTORY);
    const { view, hasFailed } = faulty(store, at, fault);
    const run = (on) => agentOn(on).run(JSON.stringify([UNDO]), { thread: "t", key: "k" });
    await run(view).catch(() => {});
    await freed(store);
    // A failure of the workspace is the call's result, and the model would try again.
    const { text } = await run(store);
    expect(text.startsWith("Restored") ? text : await turn(UNDO), `call ${at}`).toBe("Restored a, b, c.");
    expect(await contents(), `call ${at}`).toBe("1 1");
    if (!hasFailed()) return expect(at).toBeGreaterThan(10);
  }
});
