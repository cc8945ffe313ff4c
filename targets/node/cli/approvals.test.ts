import { expect, test } from "vitest";
import { answersTo, promptOf } from "../../../src/client.js";
import { answersFrom, askEach } from "./approvals.js";

const question = { id: "ask:1.0#1", value: "Which seat?" };
const approval = { id: "pay:1.1#approval", kind: "approval", value: { tool: "pay", args: { n: 1 } } };

test("the terminal gives a question the words that were typed, and an approval a decision", async () => {
  const [prompts, shown] = [[question, approval].map(promptOf), []];
  const replies = await askEach(
    prompts,
    (line) => shown.push(line),
    async (line) => shown.push(line) && "y",
  );
  expect(answersTo(prompts, replies)).toEqual({ [question.id]: "y", [approval.id]: { approved: true } });
  expect(shown).toEqual([
    "  │ Which seat?",
    "Answer: ",
    '  │ pay {"n":1}',
    "  a always allows the tool pay",
    "Allow pay? [y/N/a, or say what to do instead] ",
  ]);
});

test("--approve is for the approvals, and --answer for the first question", () => {
  expect(answersFrom({ approve: true }, [question, approval])).toEqual({ [approval.id]: { approved: true } });
  expect(answersFrom({ answer: "4B" }, [approval, question])).toEqual({ [question.id]: "4B" });
  expect(() => answersFrom({ answer: "4B" }, [approval])).toThrow("no such answer");
});
