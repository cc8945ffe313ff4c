// The packed extension, installed in code-server and used through Chromium.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { findProgram, startChromium } from "../browser/chromium.fixture.js";

const run = promisify(execFile);
const PACK = fileURLToPath(new URL("../../scripts/extension.mjs", import.meta.url));
const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "extensions.autoCheckUpdates": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "security.workspace.trust.startupPrompt": "never",
  "editor.quickSuggestions": { other: "off", comments: "off", strings: "off" },
};

/** Installs the file that VICTOR_VSIX names, or else one that it packs. */
export async function installExtension() {
  const home = mkdtempSync(join(tmpdir(), "victor-editor-"));
  const program = findProgram("code-server", "CODE_SERVER");
  const vsix =
    process.env.VICTOR_VSIX ?? (await run(process.execPath, [PACK, join(home, "v.vsix")])).stdout.trim();
  const extensions = ["--extensions-dir", join(home, "extensions")];
  // It starts with the first Node on the path, and needs the one that is beside it.
  const env = { PATH: dirname(program) + delimiter + process.env.PATH, HOME: home, EXTENSIONS_GALLERY: "{}" };
  await run(program, [...extensions, "--install-extension", vsix], { env });
  const browser = await startChromium();
  let count = 0;

  /** Starts an editor with settings of its own, on a folder. */
  async function open(folder, { settings = {}, isTrusted = true, variables = {} } = {}) {
    const data = join(home, `data-${count++}`);
    for (const [kind, own] of Object.entries({ User: QUIET, Machine: settings })) {
      mkdirSync(join(data, kind), { recursive: true });
      writeFileSync(join(data, kind, "settings.json"), JSON.stringify(own));
    }
    const flags = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check".split(" ");
    const server = spawn(
      program,
      [...flags, ...(isTrusted ? ["--disable-workspace-trust"] : []), "--user-data-dir", data, ...extensions],
      { env: { ...env, VICTOR_HOME: join(data, "victor"), ...variables }, detached: true },
    );
    let log = "";
    const address = await new Promise((resolve, reject) => {
      server.on("exit", () => reject(new Error(log)));
      for (const stream of [server.stdout, server.stderr])
        stream.on("data", (text) => {
          log += text;
          const found = /listening on (http\S+)/.exec(log);
          if (found) resolve(found[1]);
        });
    });
    const page = await browser.open(`${address}?folder=${encodeURIComponent(folder)}`);
    page.setDefaultTimeout(60_000);
    await page.setViewportSize({ width: 1400, height: 850 });
    await page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    async function close() {
      await page.close();
      process.kill(-server.pid, "SIGKILL");
      await once(server, "exit");
    }
    return { ...toolsOf(page), data, close };
  }

  return {
    open,
    async remove() {
      await browser.stop();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

function toolsOf(page) {
  const webview = (purpose) => page.frameLocator(`iframe.webview${purpose}`).frameLocator("#active-frame");
  const chat = webview('[src*="purpose=webviewView"]');
  const row = (text) => page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first();
  async function pick(typed, label) {
    await page.locator(".command-center-center").click();
    await page.locator(".quick-input-box input").fill(typed);
    await row(label).click();
  }
  return {
    page,
    chat,
    row,
    diagram: webview(':not([src*="purpose=webviewView"])'),
    command: (title) => pick(`>${title}`, title),
    async openFile(name) {
      await pick(name, name);
      await page.locator(`.monaco-editor.focused[data-uri$="${name}"] .view-line`).first().waitFor();
    },
    showChat: () => page.locator('.activitybar a[aria-label^="Victor"]').click(),
    async send(text) {
      await chat.getByLabel("Message").fill(text);
      await chat.getByRole("button", { name: "Send", exact: true }).waitFor();
      await chat.getByLabel("Message").press("Enter");
    },
    /** The lines on the screen of the editor that `selector` finds. */
    linesIn: (selector) =>
      page.locator(`${selector} .view-lines:not(.line-delete) > .view-line`).evaluateAll((lines) =>
        lines
          .sort((a, b) => Number.parseFloat(a.style.top) - Number.parseFloat(b.style.top))
          .map((line) => line.textContent.replaceAll("\u00a0", " "))
          .join("\n"),
      ),
  };
}
