// These also run in workerd and Chromium.
import { Buffer } from "buffer/index.js";
import { expect, test } from "vitest";
import { newStore } from "../core/journal/store.fixture.js";
import { storeFiles } from "../index.js";
import { callerOf } from "./caller.fixture.js";
import { presets } from "./index.js";
import { virtualShell } from "./virtual-shell/index.js";

test("files are changed, committed and restored with no disk and no programs", async () => {
  globalThis.Buffer ??= Buffer;
  const files = storeFiles(await newStore());
  const git = {
    isomorphicGit: () => import("isomorphic-git"),
    gitAuthor: { name: "Test", email: "test@example.com" },
  };
  const { call } = callerOf(presets.full({ files, shell: virtualShell(files), ...git }));
  await call("write_file", { path: "a.txt", content: "one\n" });
  await call("git_change", { action: "init" });
  expect(await call("git_change", { action: "commit", paths: ["."], message: "First" })).toMatch(
    /^Committed/,
  );
  await call("replace_in_files", { old_text: "o(n)e", new_text: "te$1", regex: true });
  expect(await call("git_view", { show: "diff" })).toMatch(/\n-one\n\+ten$/);
  await call("undo_changes");
  expect(await call("shell", { command: "cat a.txt" })).toBe("one");
  expect(await call("git_view", { show: "status" })).toBe("## main");
});

test("a page is read, and a private name is refused", async () => {
  const fetch = async () => new Response("<h1>Tides</h1>", { headers: { "content-type": "text/html" } });
  const { call } = callerOf(
    presets.full({ files: storeFiles(await newStore()), fetch, needsApproval: false }),
  );
  expect(await call("web_fetch", { url: "http://93.184.216.34" })).toBe("# Tides");
  expect(await call("web_fetch", { url: "http://localhost" })).toMatch(/private network/);
});

test("files in Windows-1252 and UTF-16 are read, and keep their encoding", async () => {
  const files = storeFiles(await newStore());
  await files.write("ansi", Uint8Array.of(0x80, 0x35, 0x20, 0xfc));
  await files.write("wide", Uint8Array.of(0xfe, 0xff, 0x20, 0xac, 0, 0x35));
  const { call } = callerOf(presets.full({ files, needsApproval: false }));
  expect(await call("read_file", { path: "ansi" })).toMatch(/^€5 ü\n.*Windows-1252/);
  await call("replace_in_files", { old_text: "€5", new_text: "£6" });
  expect([...(await files.read("ansi"))]).toEqual([0xa3, 0x36, 0x20, 0xfc]);
  expect([...(await files.read("wide"))]).toEqual([0xfe, 0xff, 0, 0xa3, 0, 0x36]);
});
