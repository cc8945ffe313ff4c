import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";
import { expect, vi } from "vitest";
import { serveFiles } from "../../targets/browser/chromium.fixture.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A built copy of the app, for all the tests of a file. It looks for the search model at /model. */
export async function buildApp() {
  const parent = mkdtempSync(join(tmpdir(), "victor-notes-"));
  const root = join(parent, "app");
  const filter = (path) => !/notes-assistant.(node_modules|dist|hub-data)/.test(path);
  cpSync(join(ROOT, "examples/notes-assistant"), root, { recursive: true, filter });
  for (const part of ["dist", "package.json"])
    cpSync(join(ROOT, part), join(root, "node_modules/victor-edge", part), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(parent, "node_modules"), "junction");
  vi.stubEnv("NODE_ENV", "production").stubEnv("VITE_EMBEDDER", "/model");
  await build({ root, logLevel: "error" });

  /** Each site has its own port, and so its own storage. Without a `model` folder, the download fails. */
  const serve = ({ model = "", pages = {} } = {}) =>
    serveFiles((path) => {
      const file =
        model && path.startsWith("/model/")
          ? join(model, path.slice("/model".length))
          : join(root, "dist", path === "/" ? "index.html" : path);
      return pages[path] ?? (existsSync(file) ? { file } : undefined);
    });
  return { root, serve, remove: () => rmSync(parent, { recursive: true }) };
}

export const soon = (read) => expect.poll(read, { timeout: 30_000 });
export const button = (tab, name) => tab.getByRole("button", { name, exact: true });
export const field = (tab, name) => tab.getByLabel(name, { exact: true });
export const saved = (tab) => tab.locator("#saved", { hasText: /^Saved/ }).waitFor();
export const titles = (tab) => tab.locator(".list strong").allTextContents();
export const choose = (tab, text) => tab.locator(".list button", { hasText: text }).first().click();
export const sources = (tab) => tab.locator(".sources button").allTextContents();

export async function write(tab, title, text) {
  await button(tab, "New note").click();
  await field(tab, "Title").fill(title);
  await field(tab, "Text").fill(text);
  await saved(tab);
}

export async function inSettings(tab, work) {
  await button(tab, "Settings").click();
  await work();
  await button(tab, "Close the settings").click();
}

export const useServer = (tab, address) =>
  inSettings(tab, async () => {
    await tab.getByRole("combobox").selectOption("llamacpp");
    await field(tab, "Server address").fill(address);
  });

export async function ask(tab, question) {
  await field(tab, "Search or ask").fill(question);
  await button(tab, "Ask").click();
}
