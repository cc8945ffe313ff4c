import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Agent } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { promising } from "../../../src/tools/harness/harness.fixture.js";
import { presets, smallModelHarness } from "../../../src/tools/index.js";
import { localWorkspace } from "../index.js";
import { workspace } from "../scratch.fixture.js";

async function run(contents, verb, request, ...script) {
  const root = workspace(contents);
  const options = { ...localWorkspace(root), treeSitter: undefined, needsApproval: false };
  const model = promising(
    scriptedModel([`"The user asks to ${verb}"`, `"They want me to ${verb}"`, ...script]),
  );
  const result = await new Agent({
    model,
    tools: presets.default(options),
    use: smallModelHarness(options),
  }).run(request);
  return { ...result, root, read: (path) => readFileSync(join(root, path), "utf8") };
}

test("a slip is found by the request's example, and what the lines say is not run by the shell", async () => {
  const code = "exports.isLate = (day) => {\n  return day > 5 ? true : `$(touch a)` === '\\'';\n};\n";
  const { text, read, root } = await run(
    { "it's.js": code },
    "fix",
    "isLate(5) gives false, and should be true",
  );
  expect(text).toBe("Changed it's.js at line 2. `isLate(5)` gives true, as it should.");
  expect(read("it's.js")).toBe(code.replace("day >", "day >="));
  expect(readdirSync(root)).toEqual(["it's.js"]);
});

test("a boundary is moved, and not the limit that would pass too", async () => {
  const code =
    "const FREE_LIMIT = 50;\nexports.fee = function (total) {\n  return total > FREE_LIMIT ? 0 : 4.9;\n};\n";
  const { read } = await run({ "fee.js": code }, "fix", "Fix the bug: fee(50) should be 0.");
  expect(read("fee.js")).toBe(code.replace(">", ">="));
});

test("a slip is found by the test that fails", async () => {
  const contents = {
    "prices.js": "exports.total = function (price, tax) {\n  return price - tax;\n};\n",
    "prices.test.js":
      'require("node:test")("total", () => require("node:assert").equal(require("./prices.js").total(6, 3), 9));\nrequire("node:test")("other", () => {});\n',
  };
  const { text, read } = await run(contents, "fix", "The total comes out too low");
  expect(text).toBe("Changed prices.js at line 2. The project's tests pass (2).");
  expect(read("prices.js")).toContain("price + tax");
});

test("an example may speak of one field of the result", async () => {
  const code = "exports.read = function (url) {\n  return { url, secure: false };\n};\n";
  const { read } = await run(
    { "url.js": code },
    "fix",
    "read('a') gives secure: false, and should give secure: true",
  );
  expect(read("url.js")).toBe(code.replace("false", "true"));
});

test("a rename that breaks a test is taken back", async () => {
  const contents = {
    "prices.js": "exports.netPrice = () => 6;\n",
    "prices.test.js":
      'require("node:test")("net", () => require("./prices.js")["net" + "Price"]());\nrequire("node:test")("other", () => {});\n',
  };
  const { text, reason, read } = await run(contents, "rename", "Rename netPrice to basePrice");
  expect([reason, read("prices.js")]).toEqual(["incomplete", contents["prices.js"]]);
  expect(text).toContain("broke the tests, so it was taken back");
});

test("a new file that imports a name from nowhere is written again", async () => {
  const wrong = "```\nfrom math import nothing\nopen('ran', 'w')\n```";
  const { text, read, root } = await run(
    {},
    "create",
    "Create lib/one.py",
    wrong,
    wrong.replace("nothing", "pi"),
  );
  expect(text).toBe("Created lib/one.py. It compiles, and was not run.");
  expect(read("lib/one.py")).toContain("import pi");
  expect(readdirSync(root)).toEqual(["lib"]);
});
