import { expect, test } from "vitest";
import { gitWorktrees, localShell, localWorkspace } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { REPLIES } from "../core/routing/response-cache.js";
import { Agent, memoryStore, storeFiles } from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { coding, devops, harnessOf, skills } from "../verticals/index.js";
import { fileTools, fromAiSdk, presets, shellTool, smallModelHarness } from "./index.js";
import { virtualShell } from "./virtual-shell/index.js";

const url = "https://site.example/";
const CALLS = {
  web_fetch: { url },
  http_request: { method: "GET", url },
  web_search: { query: "a" },
  browse: { url },
  jira_search: { jql: "a" },
  jira_change: { action: "comment", key: "A-1", text: "a" },
  slack_search: { query: "a" },
  slack_send: { channel: "a", text: "a" },
  teams_send: { text: "a" },
  git_push: {},
  git_change: { action: "init" },
  dependencies: { action: "audit" },
  docker: { action: "pull", name: "a" },
  shell: { command: "true" },
  run_tests: { runner: "node" },
  inspect_code: { ask: "errors", path: "a.ts" },
  refactor: { action: "organize_imports", path: "a.ts" },
  validate_config: {},
};

/** Makes one call with stand-ins for every way out, which only count their uses. */
async function attempt(name, { shell: kind = {}, ...options } = {}, run = {}) {
  let uses = 0;
  const use = async () => {
    uses++;
    throw new Error("Used.");
  };
  const { files } = localWorkspace(workspace({ "package.json": "{}", "a.ts": "", "compose.yaml": "" }));
  const shell = { root: "/workspace", run: use, ...kind };
  const model = { ...scriptedModel([{ calls: [{ name, args: CALLS[name] }] }, "Done."]), local: true };
  const kit = {
    ...{ model, files, shell, docker: shell, fetch: use, searchEngine: use, browser: { visit: use } },
    ...{ jira: { baseURL: url, token: "t" }, slack: { token: "t" }, teams: { webhookURL: url } },
    languageServers: [{ command: ["server"], languages: { ts: "typescript" } }],
    resolve: async () => ["93.184.216.34"],
    ...options,
  };
  const tools = [...presets.full(kit), ...devops.ownTools(kit)];
  const { status } = await new Agent({ model, tools }).run("Go", run);
  return { status, used: uses > 0, shown: JSON.stringify(model.requests[1]?.messages.at(-1)) };
}

test.each(Object.keys(CALLS))(
  "%s asks unless told not to, and never runs on a local-only thread",
  async (name) => {
    expect(await attempt(name)).toMatchObject({ status: "paused", used: false });
    expect(await attempt(name, { needsApproval: false })).toMatchObject({ status: "done", used: true });
    for (const needsApproval of [undefined, false]) {
      expect(await attempt(name, { needsApproval }, { localOnly: true })).toEqual({
        status: "done",
        used: false,
        shown: expect.stringContaining("local-only"),
      });
    }
  },
);

test("a command runs unasked only in a sandbox with no network", async () => {
  const sealed = { shell: { confined: true, offline: true } };
  expect(await attempt("shell", sealed, { localOnly: true })).toMatchObject({ status: "done", used: true });
  expect((await attempt("shell", { ...sealed, needsApproval: true })).status).toBe("paused");
  for (const shell of [{ confined: true }, { offline: true }])
    expect(await attempt("shell", { shell })).toMatchObject({ status: "paused", used: false });
});

test("reply_cache counts and clears its owner's replies only", async () => {
  const store = { ...memoryStore(), shared: memoryStore().records };
  await store.shared.write(REPLIES, Object.entries({ a: { owner: "ana" }, b: { owner: "bo" }, c: {} }));
  const model = scriptedModel([{ calls: [{ name: "reply_cache", args: { action: "clear" } }] }, "Done."]);
  await new Agent({ model, store, tools: presets.full({ files: storeFiles(store) }) }).run("Go", {
    owner: "ana",
  });
  expect(model.requests[1].messages.at(-1).parts[0].text).toBe("Cleared 1 answer.");
  expect((await store.shared.list(REPLIES)).map(([key]) => key)).toEqual(["b", "c"]);
});

const files = storeFiles(memoryStore());
const model = scriptedModel([]);
test.each([
  [() => presets.default({ files, needApproval: true }), 'Did you mean "needsApproval"'],
  [() => presets.full({ files, needsApproval: "false" }), "must be one of true, false"],
  [() => presets.airgapped({ files, sandbox: true }), "belongs to localWorkspace"],
  [() => presets.minimal({ files, use: [] }), "belongs to the agent"],
  [() => presets.full({ files, codeLimits: { timeout: 1 } }), '"timeoutMs"'],
  [() => presets.full({ files, jira: { baseUrl: url } }), '"baseURL"'],
  [() => fileTools({ files, secretFiles: ".env" }), "List the paths"],
  [() => shellTool(virtualShell(files), { timeout: 1 }), '"timeoutMs"'],
  [() => smallModelHarness({ file: files }), '"files"'],
  [() => localWorkspace(".", { sandboxed: true }), '"sandbox"'],
  [() => localWorkspace(".", { needsApproval: true }), "belongs to the preset"],
  [() => localShell(".", { sandbox: { netwrk: true } }), '"network"'],
  [() => localShell(".", { sandbox: { network: "false" } }), "must be one of"],
  [() => localShell(".", { sandbox: "off" }), "as an object"],
  [() => gitWorktrees(".", { sandBox: true }), '"sandbox"'],
  [() => virtualShell(files, { environment: {} }), "no option"],
  [() => storeFiles(memoryStore(), { names: "a" }), '"name"'],
  [() => fromAiSdk({}, { needApproval: true }), '"needsApproval"'],
  [() => harnessOf(coding, { files, model, uses: [] }), '"use"'],
  [() => harnessOf({ ...coding, policies: [] }, { files, model }), '"policy"'],
  [() => skills([{ name: "a", description: "", instructions: "", max_tool_calls: 1 }]), '"maxToolCalls"'],
])("%s is refused", (make, advice) => {
  expect(make).toThrow(advice);
});
