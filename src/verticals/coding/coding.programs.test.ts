import { execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { denyTools, pathRules, policy } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { coding } from "../index.js";
import { opened } from "../verticals.fixture.js";

const LINES = Array.from({ length: 1500 }, (_, n) => `const value${n} = ${n};`);
const GITS = { program: {}, portable: { shell: undefined, isomorphicGit: () => import("isomorphic-git") } };

function repository(reply, options = {}) {
  const model = { ...scriptedModel(reply), contextWindow: 2048 };
  const gitAuthor = { name: "Test", email: "test@example.com" };
  const files = { "a.js": "old\n", "z.js": "old\n", "logo.png": "\0a", ".env": "A=1\n" };
  const vertical = opened(coding, files, { model, gitAuthor, ...options });
  const git = (args) =>
    execSync(`git -c user.name=T -c user.email=t@example.com ${args}`, {
      cwd: vertical.root,
      encoding: "utf8",
    });
  for (const args of ["init -q", "add -f .", "commit -qm First"]) git(args);
  const write = (path, text) => writeFileSync(join(vertical.root, path), text);
  return { ...vertical, git, write };
}

test.each(Object.keys(GITS))(
  "review sees each line of every change, in parts that fit (%s)",
  async (name) => {
    const { run, git, write, prompts } = repository(() => "No, I see no faults here.", GITS[name]);
    write("a.js", LINES.slice(0, 500).join("\n"));
    git("add a.js");
    write("z.js", LINES.slice(500, 1000).join("\n"));
    write("my né.js", LINES.slice(1000).join("\n"));
    const { review, notReviewed } = await run("review");
    expect(LINES.filter((line) => !prompts().some((prompt) => prompt.includes(line)))).toEqual([]);
    expect(prompts().filter(({ length }) => length > 2048)).toEqual([]);
    expect(review.match(/no faults/g)).toHaveLength(prompts().length);
    expect(review).toMatch(/a\.js \(staged\).*z\.js \(not staged\).*my né\.js \(new\)/s);
    expect(notReviewed).toEqual([]);
  },
);

test.each(Object.keys(GITS))("review names what it could not see (%s)", async (name) => {
  const { run, write, prompts } = repository(() => "No faults.", GITS[name]);
  expect([(await run("review")).review, prompts()]).toEqual(["There is nothing to review.", []]);
  const changes = {
    "a.js": "new\n",
    "logo.png": "\0b",
    ".env": "A=hush",
    "b.key": "hush",
    "c.bin": "\0\0\x01",
  };
  for (const entry of Object.entries(changes)) write(...entry);
  expect((await run("review")).review).toMatch(/^No faults\..*partial.*\.env.*logo\.png.*b\.key.*c\.bin/s);
  expect(prompts().join()).not.toContain("hush");
});

test("review reads many new files, and names renamed and removed ones", async () => {
  const { run, git, write, prompts } = repository(() => "Fine.");
  for (const [index, line] of LINES.slice(0, 40).entries()) write(`${index}.js`, line);
  git('mv a.js "b c.js"');
  git("rm -q z.js");
  await run("review");
  expect(
    prompts()
      .join()
      .match(/const value/g),
  ).toHaveLength(40);
  expect(prompts()[0]).toMatch(/= b c\.js \(staged.*= [az]\.js \(staged/s);
});

test("review keeps to the host's policy, and fails if the model says nothing", async () => {
  const hiding = repository(() => "Fine.", { use: [policy([pathRules({ deny: ["z.js", "y.js"] })])] });
  for (const path of ["a.js", "y.js", "z.js"]) hiding.write(path, `text of ${path}`);
  await hiding.run("review");
  expect(
    hiding
      .prompts()
      .join()
      .match(/text of \S+/g),
  ).toEqual(["text of a.js"]);
  const denying = repository(() => "Fine.", { use: [policy([denyTools(["git_view"])])] });
  await expect(denying.run("review")).rejects.toThrow(/git_view/);

  const silent = repository(() => " ");
  silent.write("a.js", "new");
  await expect(silent.run("review")).rejects.toThrow(/empty reply/);
});

test("a commit's message comes from the whole change, without the model's chatter", async () => {
  const { run, git, write, prompts } = repository(({ output }) =>
    output.properties.summary
      ? '{"summary": "Adds values"}'
      : 'Sure! Here it is:\n```json\n{"subject": "Add values", "body": "They were missing."}\n```',
  );
  write("a.js", LINES.join("\n"));
  git("add .");
  await run("commit");
  expect(LINES.filter((line) => !prompts().some((prompt) => prompt.includes(line)))).toEqual([]);
  expect(git("log -1 --format=%B").trim()).toBe("Add values\n\nThey were missing.");
});

test("write_tests fails if the model only says that it wrote some", async () => {
  const files = { "a.test.mjs": 'import { test } from "node:test"; test("old", () => {});' };
  const { run } = opened(coding, files, { model: ["I have written the tests."] });
  await expect(run("write_tests", { path: "a.mjs" })).rejects.toThrow(/No more tests run than before/);
});
