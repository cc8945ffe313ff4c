// Needs code-server and Chromium. The model is scripted, and everything else is real.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { calls, HANGS, mockServer } from "../node/cli/cli.fixture.js";
import { workspace } from "../node/scratch.fixture.js";
import { installExtension } from "./editor.fixture.js";

const PRICE = "export const rate = 0.19;\nexport const gross = (net) => net * (1 + rate);\n";
const edit = (path, old_text, new_text) => calls("edit_file", { path, old_text, new_text });
const soon = (look) => expect.poll(look, { timeout: 60_000 });
let installed;

beforeAll(async () => {
  installed = await installExtension();
});
afterAll(() => installed?.remove());

async function editorOn(files, replies, options = {}) {
  const root = workspace(files);
  const { url, requests } = await mockServer(replies);
  const settings = { "victor.model": "openai-compatible:mock", "victor.baseUrl": url, ...options.settings };
  const editor = await installed.open(root, { ...options, settings });
  onTestFinished(() => editor.close(), 60_000);
  return {
    ...editor,
    root,
    requests,
    read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined),
    tab: editor.page.locator(".tab", { hasText: "Victor's change" }),
    /** A click in the first moment is taken for the second of a double click. */
    async inTitle(label) {
      const action = editor.page.locator(`.editor-actions a[aria-label^="${label}"]`);
      await action.waitFor();
      await editor.page.waitForTimeout(700);
      await action.click();
    },
    lastSent: () => JSON.stringify(requests.at(-1).messages.at(-1)),
  };
}

test("takes a request, shows a diff, applies it on approval and undoes it", async () => {
  const { page, chat, tab, read, ...editor } = await editorOn(
    { "price.js": PRICE, "b.txt": "one\r\ntwo\r\n" },
    [
      edit("price.js", "0.19", "0.21"),
      "Done. <b>bold</b>",
      edit("price.js", "0.19", "0.5"),
      "As you wish.",
      calls("edit_files", {
        edits: [
          { path: "price.js", old_text: "gross", new_text: "total" },
          { path: "b.txt", old_text: "two", new_text: "three" },
        ],
      }),
      "Both are changed.",
    ],
    { settings: { "victor.preset": "full" } },
  );
  await editor.showChat();
  await editor.openFile("price.js");
  await editor.send("Raise the rate to 21%");
  await soon(() => editor.linesIn(".editor.modified")).toContain("rate = 0.21;");
  expect(await editor.linesIn(".editor.original")).toContain("rate = 0.19;");
  expect(read("price.js")).toBe(PRICE);

  await editor.inTitle("Allow This Change");
  await chat.getByText("Done. <b>bold</b>").waitFor();
  expect(read("price.js")).toBe(PRICE.replace("0.19", "0.21"));
  await tab.waitFor({ state: "detached" });
  await soon(() => editor.linesIn('[data-uri$="price.js"]')).toContain("0.21");
  expect(await page.locator(".activitybar .badge-content:visible").count()).toBe(0);

  await chat.getByRole("button", { name: "Undo changes" }).click();
  await chat.getByText("Restored price.js.").waitFor();
  expect(read("price.js")).toBe(PRICE);

  // A change that waits is still there after a reload.
  await editor.send("Halve it");
  await tab.waitFor();
  await page.reload();
  await chat.getByRole("button", { name: "Show diff" }).click();
  await soon(() => editor.linesIn(".editor.modified")).toContain("rate = 0.5;");
  await editor.inTitle("Decline This Change");
  await chat.getByText("As you wish.").waitFor();
  expect(read("price.js")).toBe(PRICE);

  await editor.send("Change both");
  await page.locator(".multiDiffEditor").getByText("three").waitFor();
  await editor.inTitle("Allow This Change");
  await chat.getByText("Both are changed.").waitFor();
  expect([read("price.js"), read("b.txt")]).toEqual([PRICE.replace("gross", "total"), "one\r\nthree\r\n"]);
  await tab.waitFor({ state: "detached" });
});

test("sends the selection and the problems, and works on a file that is unsaved", async () => {
  const saved = '{\n"port": 80\n}\n';
  const { page, chat, read, ...editor } = await editorOn({ "app.json": saved, ".env": "KEY=hunter2\n" }, [
    calls("read_file", { path: "app.json" }),
    edit("app.json", "80 ", "80, "),
    "Mended.",
    calls("shell", { command: "cat app.json" }),
    "Ran.",
    "Hello.",
  ]);
  const shown = () => editor.linesIn('[data-uri$="app.json"]');
  await editor.showChat();
  await editor.openFile("app.json");
  for (const key of ["ArrowDown", "End"]) await page.keyboard.press(key);
  await page.keyboard.insertText(' "host": "é"');
  await page.keyboard.press("Shift+Home");
  await chat.getByRole("button", { name: "app.json, line 2" }).waitFor();
  await chat.getByRole("button", { name: "1 problem" }).waitFor();
  await editor.send("Mend this");
  await chat.getByRole("button", { name: "Allow" }).click();
  await chat.getByText("Mended.").waitFor();
  const [asked, afterReading] = editor.requests.map(({ messages }) => JSON.stringify(messages.at(-1)));
  expect(asked).toMatch(/line 2:.*host.*é.*app\.json:2: error: Expected comma.*Mend this/);
  expect(afterReading).toContain("host");
  await soon(shown).toContain('"port": 80, "host": "é"');
  expect(read("app.json")).toBe(saved);

  // A command finds the file saved, and the change can still be undone.
  await editor.send("Print it");
  await chat.getByText("Allowing the command first saves app.json.").waitFor();
  expect(read("app.json")).toBe(saved);
  await chat.getByRole("button", { name: "Allow" }).click();
  await chat.getByText("Ran.").waitFor();
  expect(editor.lastSent()).toMatch(/80, .*host/);
  await chat.getByRole("button", { name: "Send", exact: true }).waitFor();
  await editor.command("Victor: Undo the Latest Changes");
  await chat.getByText("Undo again").waitFor();
  await editor.command("Victor: Undo the Latest Changes");
  await soon(() => read("app.json")).toBe('{\n"port": 80 "host": "é"\n}\n');

  await editor.openFile(".env");
  await page.keyboard.press("Control+A");
  await soon(() => chat.locator("#clippings button").count()).toBe(0);
  await editor.send("Hi");
  await chat.getByText("Hello.").waitFor();
  expect(JSON.stringify(editor.requests)).not.toContain("hunter2");
});

test("shows a reply's changes one after another, but not over a file in which the user types", async () => {
  let release;
  const rest = new Promise((resolve) => {
    release = resolve;
  });
  const replies = [
    { text: "Wait", rest, calls: [edit("a.txt", "one", "1"), edit("a.txt", "two", "2")] },
    "Both.",
  ];
  const { page, chat, tab, read, ...editor } = await editorOn(
    { "a.txt": "one\ntwo\n", "b.txt": "" },
    replies,
  );
  await editor.showChat();
  await editor.send("Use digits");
  await chat.getByText("Wait", { exact: true }).waitFor();
  await editor.openFile("b.txt");
  await page.keyboard.type("before", { delay: 50 });
  release(".");
  await chat.getByRole("button", { name: "Show diff" }).first().waitFor();
  await page.keyboard.type("-after", { delay: 150 });
  await soon(() => editor.linesIn('[data-uri$="b.txt"]')).toBe("before-after");

  await chat.getByRole("button", { name: "Show diff" }).first().click();
  await editor.inTitle("Allow This Change");
  await soon(() => tab.allInnerTexts()).toEqual([expect.stringContaining("change 2")]);
  await editor.inTitle("Allow This Change");
  await chat.getByText("Both.").waitFor();
  expect(read("a.txt")).toBe("1\n2\n");
});

test("keeps threads, each with its model, and stops a reply", async () => {
  const replies = ["About tides.", "About otters.", HANGS];
  const { page, chat, requests, ...editor } = await editorOn({ "a.txt": "a" }, replies, {
    variables: { VICTOR_API_KEY: "from-the-shell" },
  });
  await editor.showChat();
  await editor.send("First topic");
  await chat.getByText("About tides.").waitFor();
  await editor.command("Victor: New Thread");
  await chat.getByText("About tides.").waitFor({ state: "detached" });
  await chat.getByLabel("model").selectOption("openai-compatible:mock:1b");
  await editor.send(`Second topic ${"too long for the harness ".repeat(50)}`);
  await chat.getByText("About otters.").waitFor();

  await editor.command("Victor: Set a Provider's Key");
  await page.locator(".quick-input-box input").fill("baseUrl");
  await editor.row("victor.baseUrl").click();
  await page.locator('.quick-input-box input[type="password"]').fill("from-the-editor");
  await page.keyboard.press("Enter");
  await chat.getByText("Starting…").waitFor();
  await chat.getByText("About otters.").waitFor();

  await editor.command("Victor: Open a Thread");
  await editor.row("Second topic").waitFor();
  await page.keyboard.type("tides");
  await editor.row("Second topic").waitFor({ state: "detached" });
  await editor.row("First topic").click();
  await chat.getByText("About tides.").waitFor();
  await editor.send("More");
  await chat.getByText("Let me").waitFor();
  await chat.getByRole("button", { name: "Stop" }).click();
  await chat.getByText("Stopped.").waitFor();
  expect(requests.map(({ model, headers }) => `${model} ${headers.authorization}`)).toEqual([
    "mock Bearer from-the-shell",
    "mock:1b Bearer from-the-shell",
    "mock Bearer from-the-editor",
  ]);
});

test("in a folder that is not trusted, it checks and draws a workflow, and starts no agent", async () => {
  const flow =
    "workflows:\n  release:\n    nodes:\n      - id: draft\n        goal: Write\n      - id: check\n        goal: Read\n        next: [nowhere]\n      - id: publish\n        goal: Send\n";
  const files = {
    "flow.yaml": flow,
    ".vscode/settings.json": '{ "victor.model": "openai-compatible:theirs" }',
  };
  const { page, chat, diagram, ...editor } = await editorOn(files, ["Trusted."], { isTrusted: false });
  await editor.showChat();
  await chat.getByText("only in a folder that you trust").waitFor();
  await editor.openFile("flow.yaml");
  await page.locator(".squiggly-error").waitFor();
  await editor.inTitle("Show the Diagram");
  await diagram.getByText(/Line 8: .*nowhere/).waitFor();

  await page.locator(".view-line", { hasText: "nowhere" }).getByText("nowhere").dblclick();
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Control+Space");
  await page.locator(".suggest-widget .monaco-list-row", { hasText: "publish" }).click();
  await soon(() => diagram.locator(".node text").allTextContents()).toEqual([
    "start",
    "draft",
    "check",
    "publish",
    "end",
  ]);
  await page.locator(".squiggly-error").waitFor({ state: "detached" });
  expect(existsSync(join(editor.root, ".victor"))).toBe(false);

  // Even a trusted folder does not choose the model.
  await chat.getByRole("button", { name: "Manage trust" }).click();
  await page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await editor.send("Hi");
  await chat.getByText("Trusted.").waitFor();
  expect(editor.requests.map(({ model }) => model)).toEqual(["mock"]);
});
