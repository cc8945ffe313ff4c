import { describe, expect, test } from "vitest";
import { Agent, fitContext, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted, resultsIn } from "../agent/agent.fixture.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { seeded } from "../random.fixture.js";

const isSummary = ({ messages }) => messages.at(-1).parts[0].text?.includes("Write short notes");
const prose = (words) => "some plain words here\n".repeat(words / 4);
const tokensOf = ({ messages }) =>
  messages
    .flatMap(({ parts }) => parts)
    .reduce((sum, part) => sum + 10 + (part.text ?? part.arguments).length / 4.5, 0);

/** A model that calls `read` for each input and then answers. Like a server, it refuses what does not fit. */
function reader(window, { declared = true, answer = () => "Read it." } = {}) {
  const model = scriptedModel((request) => {
    if (tokensOf(request) > window) {
      model.overflows++;
      throw new VictorError("context_overflow", "Too long.");
    }
    if (isSummary(request)) return "They read many files.";
    const last = request.messages.at(-1);
    return last.role === "tool" ? answer(last) : call("read", { what: last.parts[0].text });
  });
  return Object.assign(model, { overflows: 0, contextWindow: declared ? window : undefined });
}

function expectCallsPaired({ messages }) {
  messages.forEach(({ role, parts }, index) => {
    const ids = parts.filter(({ type }) => type === "tool_call").map(({ id }) => id);
    if (ids.length) expect(messages[index + 1].parts.map(({ id }) => id)).toEqual(ids);
    if (role === "tool") expect(messages[index - 1].role).toBe("assistant");
  });
}

describe("compaction", () => {
  test.each([true, false])(
    "100 turns with large results fit in 4,096 tokens (window known: %s)",
    async (declared) => {
      const random = seeded(1);
      const model = reader(4096, { declared });
      const read = counted({ name: "read", effects: ["read"], execute: () => prose(4 * random.below(150)) });
      const chat = new Agent({ model, tools: [read], use: [fitContext()] }).chat();
      for (let turn = 0; turn < 100; turn++) expect((await chat.send(`File ${turn}`)).text).toBe("Read it.");

      expect(await chat.history()).toHaveLength(400);
      expect(model.overflows > 0).toBe(!declared);
      const sent = model.requests.filter((request) => !isSummary(request));
      sent.forEach(expectCallsPaired);
      const text = ({ messages }) => JSON.stringify(messages).slice(0, -1);
      const resets = sent.slice(1).filter((request, index) => !text(request).startsWith(text(sent[index])));
      expect(resets.length).toBeLessThan(sent.length / 6);
    },
  );

  test("prunes the results that nothing cites, and then needs no summary", async () => {
    const model = reader(2048, {
      answer: ({ parts }) => (parts[0].text.includes("ZX_42") ? "It is ZX_42." : "No code."),
    });
    const read = counted({
      name: "read",
      execute: () => (read.runs === 1 ? `${prose(40)} code ZX_42` : prose(300)),
    });
    const chat = new Agent({ model, tools: [read], use: [fitContext()] }).chat();
    for (const input of "abcde") await chat.send(input);

    expect(model.requests.some(isSummary)).toBe(false);
    expect(resultsIn(model.requests.at(-1)).slice(0, 2)).toEqual([
      expect.stringContaining("ZX_42"),
      expect.stringContaining("Removed"),
    ]);
  });

  test.each(["Fix the bug", `Fix the bug. ${"Mind this rule. ".repeat(55)}`])(
    "keeps the task in the user's words through a long turn, and reports the reset (%#)",
    async (task) => {
      let steps = 0;
      const script = (request) =>
        isSummary(request)
          ? "Notes."
          : ++steps < 20
            ? { text: prose(120), ...call("work", { steps }) }
            : "Done.";
      const model = { ...scriptedModel(script), contextWindow: 1024 };
      const events = await collect(
        new Agent({ model, tools: [counted({ name: "work" })], use: [fitContext()] }).stream(task),
      );
      expect(
        model.requests
          .at(-1)
          .messages.slice(0, 2)
          .map(({ parts }) => parts[0].text),
      ).toEqual([expect.stringContaining("Notes."), task]);
      expect(events.find(({ type }) => type === "prefix_reset").cause).toBe("compaction");
    },
  );

  test("an input that cannot fit is never cut: the run fails after one more try", async () => {
    const model = reader(1024);
    await expect(new Agent({ model, use: [fitContext()] }).run(prose(4000))).rejects.toMatchObject({
      code: "context_overflow",
    });
    expect(model.requests.map(({ messages }) => messages[0].parts[0].text)).toEqual([
      prose(4000),
      prose(4000),
    ]);
  });

  test("on request it summarises, for later runs and forks too", async () => {
    const model = scriptedModel((request) => (isSummary(request) ? "A long story." : prose(400)));
    const store = await newStore();
    const agent = () => new Agent({ model, store, use: [fitContext()] });
    for (const input of "abc") await agent().run(input, { thread: "t" });
    expect((await agent().chat("t").compact()).status).toBe("done");
    await agent().run("d", { thread: await agent().fork("t") });

    expect(model.requests.at(-1).messages[0].parts[0].text).toContain("A long story.");
    expect(model.requests.at(-1).messages.length).toBeLessThan(5);
    expect(await agent().chat("t").history()).toHaveLength(6);
    await expect(new Agent({ model, store }).chat("t").compact()).rejects.toThrow("fitContext");
  });

  test("a crash at any commit leads to the same last request", async () => {
    const store = await newStore();
    const finish = async (view, thread) => {
      const model = reader(1024, { answer: () => prose(200) });
      const read = counted({ name: "read", effects: ["read"], execute: () => prose(400) });
      const agent = new Agent({ model, store: view, tools: [read], use: [fitContext()] });
      for (const key of "abc") await agent.run(key, { thread, key, takeover: true });
      await agent.run("last", { thread });
      return model.requests;
    };
    const calm = dying(store, Infinity);
    const expected = await finish(calm, "calm");
    expect(expected.some(isSummary)).toBe(true);
    const beforeLast = (await store.read("calm")).findLastIndex(
      ({ type, scope }) => type === "run.start" && !scope,
    );

    for (let at = 1; ; at++) {
      await finish(dying(store, at, "after"), `${at}`).catch(() => {});
      if ((await store.read(`${at}`)).length > beforeLast) break;
      expect((await finish(store, `${at}`)).at(-1)).toEqual(expected.at(-1));
    }
  });
});

describe("paging", () => {
  const lines = Array.from({ length: 60 }, (_, line) => `line ${line}\n`).join("");
  async function pagesFor(script, definition) {
    const log = counted({ name: "log", execute: () => lines, ...definition });
    const agent = new Agent({
      model: scriptedModel([...script, "Done."]),
      tools: [log, counted({ name: "edit" })],
      use: [fitContext({ pageTokens: 120 })],
    });
    const events = await collect(agent.stream("Go", { thread: "t" }));
    return { log, events, shown: resultsIn(await agent.state("t")) };
  }

  test("a repeated call gets the next page and does not run, until the pages end", async () => {
    const { log, events, shown } = await pagesFor(Array(4).fill(call("log")));
    expect(shown.map((page) => /Page (\d) of 3/.exec(page)[1])).toEqual(["1", "2", "3", "1"]);
    expect(
      shown
        .slice(0, 3)
        .map((page) => page.replace(/\n\[Page.*/, ""))
        .join(""),
    ).toBe(lines);
    expect(events.find(({ type }) => type === "tool_result").output).toBe(lines);
    expect(log.runs).toBe(2);
  });

  test("after a change the call runs afresh", async () => {
    expect((await pagesFor([call("log"), call("edit"), call("log")])).log.runs).toBe(2);
  });

  test("it is what the model would see that counts", async () => {
    expect((await pagesFor([call("log")], { toModelOutput: () => "60 lines" })).shown).toEqual(["60 lines"]);
  });
});

test("notes that come back empty are asked for with more room, and never replace the history", async () => {
  let needs = Infinity;
  const model = scriptedModel(({ maxOutputTokens }) => {
    if (!maxOutputTokens) return "Some words in reply. ".repeat(60);
    return maxOutputTokens < needs
      ? { thinking: "Notes are wanted", finish: "length" }
      : "The order is ZX-991.";
  });
  const agent = new Agent({ model, use: [fitContext({ window: 2048 })] });
  const talk = async () => {
    for (let turn = 0; turn < 12; turn++) await agent.run(turn ? "More" : "Order ZX-991", { thread: "t" });
  };
  await expect(talk()).rejects.toThrow("wrote no summary");
  needs = 500;
  expect((await agent.resume("t")).status).toBe("done");
  expect(model.requests.at(-1).messages[0].parts[0].text).toContain("The order is ZX-991.");
});
