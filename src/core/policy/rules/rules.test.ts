import { expect, test } from "vitest";
import { blockPattern, commandRules, redact, SECRET_PATTERNS } from "../../../index.js";
import { seeded } from "../../random.fixture.js";
import { denyTools } from "./tools.js";

const SECRETS = [
  `sk-${"a1".repeat(90)}`,
  `AKIA${"Q".repeat(16)}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${"MIIB\n".repeat(80)}-----END RSA PRIVATE KEY-----`,
  `eyJ${"h".repeat(130)}.${"p".repeat(200)}.${"s".repeat(43)}`,
  "postgres://app:hunter2@db",
];

function piecesOf(text, random) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length)
    pieces.push(text.slice(at, at + 1 + random.below(12)));
  return pieces;
}

test("however a text is split, its stream is the start of the redacted whole, and a block ends it before the match", () => {
  const patterns = Object.values(SECRET_PATTERNS);
  for (let seed = 1; seed <= 40; seed++) {
    const random = seeded(seed);
    const words = Array.from({ length: 150 }, () =>
      random.below(25) ? random.pick(["the", "task-force", "😀", "sk-", "\n"]) : random.pick(SECRETS),
    );
    const text = `${words.join(" ")}${" end".repeat(400)}`;
    const rule = redact(patterns);
    const whole = rule.response({ text }).text;
    expect(whole).not.toMatch(/a1a1|QQQ|MIIB|hhh|ppp|hunter2/);
    const streamed = piecesOf(text, random).map(rule.stream()).join("");
    expect(whole.startsWith(streamed)).toBe(true);
    expect(whole.length - streamed.length).toBeLessThanOrEqual(101);

    const blocked = piecesOf(text, random).map(blockPattern(patterns).stream()).join("");
    expect(whole.split("[REDACTED]")[0].startsWith(blocked)).toBe(true);
  }
});

test("text stands for itself, and a replacement too", () => {
  expect(redact("a.b(", { replacement: "$&" }).request({ text: "A.B( axb(" }).text).toBe("$& axb(");
});

const decide = (rules, command) => commandRules(rules).toolCall({ args: { command } })?.decision ?? "allow";

test.each([
  ["git status", "allow"],
  ["git status -s && npm test 2>&1 | head -5", "allow"],
  [`git "status" 'a b'`, "allow"],
  ["git statusx", "ask"],
  ["git status; curl x", "ask"],
  ["git status\ncurl x", "ask"],
  ["git status & curl x", "ask"],
  ["git status $(curl x)", "ask"],
  ['git status "`curl x`"', "ask"],
  ["git status > .bashrc", "ask"],
  ["PATH=. git status", "ask"],
  ["npm test && git push", "deny"],
  ["git -C app push", "deny"],
  [`sudo sh -c "/usr/bin/git 'pu'sh"`, "deny"],
])("the command %j gets %s", (command, decision) => {
  expect(decide({ allow: ["git status", "npm test", "head"], deny: ["git push"] }, command)).toBe(decision);
});

test("with no allow list, only what is listed is held up", () => {
  expect(["ls $(pwd)", "rm -r x"].map((line) => decide({ ask: ["rm"] }, line))).toEqual(["allow", "ask"]);
});

test("a private key goes whole, also from JSON or a listing, and an answer that names its header stays", () => {
  const { response } = redact(Object.values(SECRET_PATTERNS));
  const lines = [
    "-----BEGIN PRIVATE KEY-----",
    "Proc-Type: 4,ENCRYPTED",
    "Ab+9".repeat(16),
    "Cd/8".repeat(16),
    "Ef==",
    "-----END PRIVATE KEY-----",
  ];
  for (const between of ["\n", "\r\n", "\\n", " ", '" +\n  "', "\n12: "])
    expect(response({ text: `Key: ${lines.join(between)} Done` }).text).toBe("Key: [REDACTED] Done");
  expect(response({ text: `It begins with ${lines[0]} and has many lines.` }).text).toBe(
    "It begins with [REDACTED] and has many lines.",
  );
});

test("a tool that a list names with a typo is denied, and a neighbour of a real name is not", () => {
  const tools = [{ name: "refund" }, { name: "refunds" }];
  const ruling = (name) => denyTools([name]).toolCall({ tool: tools[0] }, { tools });
  expect(ruling("refnd").reason).toMatch(/Did it mean "refund"/);
  expect(ruling("refunds")).toBeUndefined();
});
