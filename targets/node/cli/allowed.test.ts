import { expect, test } from "vitest";
import { promptOf } from "../../../src/core/view/prompts.js";
import { covers, offerFor } from "./allowed.js";

const asking = (command, reason) =>
  promptOf({ id: "1", kind: "approval", value: { callId: "c", tool: "shell", args: { command }, reason } });

test.each([
  ["npm test -- a.js", ["npm", "test"]],
  ["npm run lint --fix", ["npm", "run", "lint"]],
  ["rm -rf build", ["rm", "-rf", "build"]],
  ["node -e 'console.log(1)'", ["node", "-e", "console.log(1)"]],
  ["npm test && rm a", undefined],
  ["cat $(which a)", undefined],
])("for %j, always would allow %j", (command, start) => {
  expect(offerFor(asking(command))).toEqual(start && { command: start });
});

test("an allowed start covers no line that does anything more, and no call that a policy asks about", () => {
  const isCovered = (...call) => covers([{ command: ["npm", "test"] }, { tool: "shell" }], asking(...call));
  expect(["npm test", "npm  test a && npm test 2>&1"].map((line) => isCovered(line))).toEqual([true, true]);
  const more = ["; rm a", " > a", " $(rm a)", " `rm a`", "\nrm a", " & rm a", " | sh", "s"];
  expect(more.filter((rest) => isCovered(`npm test${rest}`))).toEqual([]);
  expect([isCovered(""), isCovered("npm test", "A rule asks.")]).toEqual([false, false]);
});
