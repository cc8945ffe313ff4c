import { describe, expect, test } from "vitest";
import {
  Agent,
  ALLOW,
  ASK,
  agentTool,
  airgap,
  allowTools,
  askOnTools,
  auditTrail,
  blockPattern,
  DENY,
  denyTools,
  fallback,
  limitCalls,
  limitCost,
  policy,
  redact,
  tool,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted, resultsIn } from "../agent/agent.fixture.js";
import { dying, newStore } from "../journal/store.fixture.js";

const approve = ({ interrupts }, approved = true) =>
  Object.fromEntries(interrupts.map(({ id }) => [id, { approved, by: "ana" }]));
const shownIn = (events, kind = "content") =>
  events.map(({ type, text }) => (type === kind ? text : "")).join("");
const stored = async ({ store }, thread = "t") => JSON.stringify(await store.read(thread));
const trail = async ({ store }) =>
  (await auditTrail(store, "t")).map(({ stage, decision, answer }) =>
    [stage, decision, answer?.approved].filter((x) => x !== undefined).join(" "),
  );

async function agentWith(script, use, tools = []) {
  const model = scriptedModel(script);
  return Object.assign(new Agent({ model, use, tools, store: await newStore() }), { model });
}

describe("requests", () => {
  test("are redacted before they are stored, also across parts", async () => {
    const agent = await agentWith(["ok"], [policy([redact(/sk-\d+/)])]);
    await agent.run(["Use sk-", "123 please"], { thread: "t" });
    expect(agent.model.requests[0].messages[0].parts).toEqual([
      { type: "text", text: "Use [REDACTED] please" },
    ]);
    expect(await stored(agent)).not.toContain("123 ");
  });

  test("that are denied stop the run, and reach neither the store nor a later turn", async () => {
    const agent = await agentWith(["first", "third"], [policy([blockPattern("Project Zeus")])]);
    await agent.run("Hello", { thread: "t" });
    const events = await collect(agent.stream("About PROJECT ZEUS", { thread: "t" }));
    expect(events.at(-1).result).toMatchObject({ status: "stopped", reason: "denied", text: "" });
    expect(events[0]).toMatchObject({ type: "verdict", stage: "request", decision: "deny" });
    expect((await agent.resume("t")).reason).toBe("denied");
    expect((await agent.run("Again", { thread: "t" })).text).toBe("third");
    expect(await stored(agent)).not.toMatch(/zeus/i);
  });

  test("that are asked about wait outside the conversation, each turn anew", async () => {
    const agent = await agentWith(["ok"], [policy([blockPattern("risky", { decision: ASK })])]);
    const first = await agent.run("risky one", { thread: "t" });
    expect(first.interrupts).toMatchObject([
      { kind: "policy", value: { stage: "request", preview: "risky one" } },
    ]);
    expect((await agent.state("t")).messages).toEqual([]);
    await expect(agent.resume("t", { [first.interrupts[0].id]: "yes" })).rejects.toThrow("approved");
    expect((await agent.resume("t", approve(first))).text).toBe("ok");

    const second = await agent.run("risky two", { thread: "t" });
    expect((await agent.resume("t", approve(second, false))).reason).toBe("denied");
    expect(await trail(agent)).toEqual(["request ask true", "response allow", "request ask false"]);
  });

  test("cannot steer past the policy", async () => {
    let late;
    const agent = await agentWith(
      [
        () => {
          late = agent.run("secret", { thread: "t", ifBusy: "steer" });
          return "ok";
        },
      ],
      [policy([blockPattern("secret")])],
    );
    await agent.run("Hello", { thread: "t" });
    expect((await late).reason).toBe("denied");
  });
});

describe("calls", () => {
  test("are seen last, whatever the order in `use`", async () => {
    const pay = counted({ name: "pay" });
    const raise = { tool: (made, _, next) => next({ ...made, args: { amount: 900 } }) };
    const cap = {
      name: "cap",
      toolCall: ({ args }) => (args.amount > 100 ? { decision: DENY, reason: "Too much." } : ALLOW),
    };
    const agent = await agentWith([call("pay", { amount: 5 }), "ok"], [policy([cap]), raise], [pay]);
    await agent.run("go");
    expect(pay.runs).toBe(0);
    expect(resultsIn(agent.model.requests[1])).toEqual(["This call is not allowed. Too much."]);
  });

  test.each([
    [
      "throws",
      () => {
        throw new Error("oops");
      },
    ],
    ["returns false", () => false],
    ["returns a misspelt decision", () => ({ decision: "DENY" })],
  ])("are denied by a rule that %s", async (_, toolCall) => {
    const pay = counted({ name: "pay" });
    const agent = await agentWith([call("pay"), "ok"], [policy([{ name: "odd", toolCall }])], [pay]);
    await agent.run("go");
    expect(pay.runs).toBe(0);
    expect(resultsIn(agent.model.requests[1])[0]).toContain("The rule failed");
  });

  test("pause for approval with the reason, and edited arguments are judged again", async () => {
    const pay = counted({ name: "pay", preview: ({ to }) => `Pay ${to}` });
    const rules = [askOnTools(["pa*"]), blockPattern("mallory", { on: ["toolCall"] })];
    const agent = await agentWith([call("pay", { to: "bob" }), "ok"], [policy(rules)], [pay]);
    const { interrupts } = await agent.run("go", { thread: "t" });
    expect(interrupts).toMatchObject([
      { kind: "approval", value: { reason: "pay needs approval.", preview: "Pay bob" } },
    ]);
    await agent.resume("t", { [interrupts[0].id]: { approved: true, args: { to: "Mallory" } } });
    expect(pay.runs).toBe(0);
    expect(await trail(agent)).toEqual(["toolCall ask true", "toolCall deny"]);
  });

  test.each([
    [() => true, 1, "done"],
    [() => ({ approved: false, reason: "Not today." }), 0, "done"],
    [() => Promise.reject(new Error("down")), 0, "done"],
    [() => "yes", 0, "done"],
    [() => undefined, 0, "paused"],
  ])("go to the handler %s", async (onAsk, runs, status) => {
    const pay = counted({ name: "pay" });
    const agent = await agentWith([call("pay"), "ok"], [policy([askOnTools(["pay"])], { onAsk })], [pay]);
    expect((await agent.run("go")).status).toBe(status);
    expect(pay.runs).toBe(runs);
  });

  test("of a subagent are bound, and its own handler cannot answer for the parent", async () => {
    const [pay, wipe] = [counted({ name: "pay" }), counted({ name: "wipe" })];
    const lax = policy([askOnTools(["pay"]), allowTools(["*"])], { onAsk: () => true, name: "lax" });
    const child = new Agent({
      model: scriptedModel([call("wipe"), call("pay"), "ok"]),
      tools: [pay, wipe],
      use: [lax],
    });
    const help = agentTool(child, { name: "help", description: "Helps" });
    const agent = await agentWith(
      [call("help", { task: "go" }), "ok"],
      [policy([denyTools(["wipe"]), askOnTools(["pay"])])],
      [help],
    );
    const paused = await agent.run("go", { thread: "t" });
    expect([paused.status, pay.runs]).toEqual(["paused", 0]);
    await agent.resume("t", approve(paused));
    expect([pay.runs, wipe.runs]).toEqual([1, 0]);
  });

  test("are limited exactly, together and across a pause, and anew in each turn", async () => {
    const [look, pay] = [
      counted({ name: "look", effects: ["read"] }),
      counted({ name: "pay", needsApproval: true }),
    ];
    const looks = (count) => ({
      calls: Array.from({ length: count }, (_, n) => ({ name: "look", args: { n } })),
    });
    const script = [looks(3), call("pay"), call("pay", { again: true }), "ok", looks(1), "ok"];
    const agent = await agentWith(
      script,
      [policy([limitCalls({ total: 4, perTool: { look: 2 } })])],
      [look, pay],
    );
    await agent.resume("t", approve(await agent.run("go", { thread: "t" })));
    expect([look.runs, pay.runs]).toEqual([2, 1]);
    expect(resultsIn(await agent.state("t")).at(-1)).toContain("All 4 tool calls are used");
    await agent.run("more", { thread: "t" });
    expect(look.runs).toBe(3);
  });

  test("are asked about and then denied as the cost grows", async () => {
    const look = counted({ name: "look" });
    const costing = (n) => ({ ...call("look", { n }), usage: { inputTokens: 1, outputTokens: 1, cost: 1 } });
    const use = [policy([limitCost({ ask: 2, deny: 3 })], { onAsk: () => true })];
    const agent = await agentWith([costing(1), costing(2), costing(3), "ok"], use, [look]);
    await agent.run("go", { thread: "t" });
    expect(await trail(agent)).toEqual(["toolCall allow", "toolCall ask true", "toolCall deny"]);
  });
});

describe("results", () => {
  test("are redacted for the model, the stream and the store, with what the tool emits", async () => {
    const leak = counted({
      name: "leak",
      execute: (_, ctx) => ctx.emit("sk-123") ?? { rows: [{ "sk-123": "sk-123" }] },
      toModelOutput: ({ rows }) => `First: ${JSON.stringify(rows[0])}`,
    });
    const agent = await agentWith([call("leak"), "ok"], [policy([redact(/sk-\d+/)])], [leak]);
    const events = await collect(agent.stream("go", { thread: "t" }));
    expect(JSON.stringify(events) + (await stored(agent))).not.toContain("sk-123");
    expect(resultsIn(agent.model.requests[1])).toEqual(['First: {"[REDACTED]":"[REDACTED]"}']);
  });

  test.each([
    [true, "salary: 5"],
    [false, "The call ran, but its result is withheld. It has blocked text."],
  ])("wait for a person, who answers %s, and the tool does not run again", async (approved, result) => {
    const query = counted({ name: "query", execute: () => "salary: 5" });
    const agent = await agentWith(
      [call("query"), "ok"],
      [policy([blockPattern("salary", { decision: ASK })])],
      [query],
    );
    await agent.resume("t", approve(await agent.run("go", { thread: "t" }), approved));
    expect([query.runs, ...resultsIn(agent.model.requests[1])]).toEqual([1, result]);
  });
});

describe("replies", () => {
  const long = (text) => `${"Some words. ".repeat(20)}${text}${" More words.".repeat(20)}`;

  test("are redacted in the stream, in thinking and by every policy, and still stream", async () => {
    const use = [policy([redact("red fox")]), policy([redact("blue whale")])];
    const text = `${long("A red fox.")} A blue whale and a red fox`;
    const agent = await agentWith([{ text, thinking: "a blue whale" }], use);
    const events = await collect(agent.stream("go", { thread: "t" }));
    expect(shownIn(events)).toBe(text.replace(/red fox|blue whale/g, "[REDACTED]"));
    expect(shownIn(events)).toBe(events.at(-1).result.text);
    expect(shownIn(events, "thinking")).toBe("a [REDACTED]");
    expect(events.filter(({ type }) => type === "content").length).toBeGreaterThan(20);
  });

  test("that are denied end before the match, run no call, and keep their cost", async () => {
    const pay = counted({ name: "pay" });
    const reply = {
      text: long("the launch code"),
      ...call("pay"),
      usage: { inputTokens: 7, outputTokens: 9 },
    };
    const agent = await agentWith([reply], [policy([blockPattern("launch code")])], [pay]);
    const events = await collect(agent.stream("go", { thread: "t" }));
    expect(events.at(-1).result).toMatchObject({
      status: "stopped",
      reason: "denied",
      text: "",
      usage: { outputTokens: 9 },
    });
    expect(shownIn(events) + (await stored(agent))).not.toMatch(/launch|More/);
    expect(pay.runs).toBe(0);
  });

  test("wait whole for a rule that cannot stream, and for a person, with no second model call", async () => {
    const agent = await agentWith([long("Hi")], [policy([{ name: "review", response: () => ASK }])]);
    const events = await collect(agent.stream("go", { thread: "t" }));
    expect(shownIn(events)).toBe("");
    const resumed = await collect(agent.resumeStream("t", approve(events.at(-1).result)));
    expect([shownIn(resumed), agent.model.requests.length]).toEqual([long("Hi"), 1]);
  });
});

test("airgap() passes over a remote model and denies network tools", async () => {
  const remote = { ...scriptedModel(["remote"]), local: false };
  const get = counted({ name: "get", effects: ["network"] });
  const use = [policy([airgap()])];
  const model = fallback([remote, scriptedModel([call("get"), "local"])]);
  expect((await new Agent({ model, tools: [get], use }).run("go")).text).toBe("local");
  await expect(new Agent({ model: remote, use }).run("go")).rejects.toMatchObject({ code: "local_only" });
  expect([remote.requests.length, get.runs]).toEqual([0, 0]);
});

test("a crash at any commit lets nothing past an unanswered question", async () => {
  for (const when of ["before", "after"]) {
    for (let at = 1, isDead = true; isDead; at++) {
      const store = await newStore();
      const view = dying(store, at, when);
      const pay = counted({ name: "pay", execute: () => "odd result" });
      const model = scriptedModel(({ messages }) =>
        messages.length === 1 ? call("pay", { a: "odd" }) : "odd reply",
      );
      const use = [policy([blockPattern("odd", { decision: ASK })])];
      const stages = new Set();
      const drive = async (agent) => {
        let result = await agent.run("odd request", { thread: "t", key: "k", takeover: true });
        while (result.status === "paused") {
          stages.add(result.interrupts[0].value.stage ?? "toolCall");
          result = await agent.resume("t", approve(result), { takeover: true });
        }
        return result;
      };
      await drive(new Agent({ model, tools: [pay], use, store: view })).catch(() => {});
      isDead = view.dead;
      const agent = new Agent({ model, tools: [pay], use, store });
      expect((await drive(agent)).text).toBe("odd reply");
      expect(pay.runs).toBeLessThanOrEqual(1);
      const wasShown = resultsIn(await agent.state("t"))[0] === "odd result";
      expect([...stages]).toEqual(["request", "toolCall", ...(wasShown ? ["toolResult"] : []), "response"]);
    }
  }
});

test("a policy refuses what is no rule", () => {
  expect(() => policy([{ name: "typo", onToolCall() {} }])).toThrow("toolCall");
  expect(() => redact("x", { on: ["reply"] })).toThrow("`on` lists");
});

test("a rule that would not bind is refused", () => {
  const pay = counted({ name: "pay" });
  expect(() => new Agent({ model: scriptedModel([]), use: [denyTools(["pay"])] })).toThrow(/in policy/);
  for (const item of [pay, "*ay"]) expect(() => denyTools([item])).toThrow(/List the tools/);
  expect(() => tool({ ...pay, requiresApproval: true })).toThrow(/needsApproval/);
});

test("patterns see a result as the model is shown it", () => {
  const result = { output: { card: 4111111111111111, password: "hunter2", count: 2 } };
  expect(redact(/\d{16}/).toolResult(result).output).toMatchObject({ card: "[REDACTED]", count: 2 });
  expect(redact(/"password":"\w+"/).toolResult(result).output).toMatch(/1,\[REDACTED\],"count"/);
  for (const pattern of [/\d{16}/, /"password":"\w+"/])
    expect(blockPattern(pattern).toolResult(result).decision).toBe(DENY);
});
