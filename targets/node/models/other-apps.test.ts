import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { pullDefaultModel } from "./default.js";
import { listEmbeddedModels, pullModel } from "./index.js";

const CHAT = "GGUF tokenizer.chat_template";
const ofOllama = (path, digit, contents) => ({
  [`ollama/manifests/${path}`]: JSON.stringify({
    layers: [{ mediaType: "application/vnd.ollama.image.model", digest: `sha256:${digit.repeat(64)}` }],
  }),
  ...(contents && { [`ollama/blobs/sha256-${digit.repeat(64)}`]: contents }),
});

function homeWith(files) {
  const home = mkdtempSync(join(tmpdir(), "victor-apps-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  for (const [name, folder] of Object.entries({ HOME: "", VICTOR_HOME: "victor", OLLAMA_MODELS: "ollama" }))
    vi.stubEnv(name, join(home, folder));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  return home;
}

const FILES = {
  ...ofOllama("registry.ollama.ai/library/gemma3/latest", "1", "GGUF"),
  ...ofOllama("registry.ollama.ai/library/nomic-embed-text/latest", "2", CHAT),
  ...ofOllama("registry.ollama.ai/library/partial/7b", "3"),
  ...ofOllama("registry.ollama.ai/library/qwen3/4b", "4", CHAT),
  "ollama/manifests/.DS_Store": "\0",
  ".lmstudio/models/maker/Big-GGUF/big-00001-of-00002.gguf": CHAT,
  ".lmstudio/models/maker/Big-GGUF/big-00002-of-00002.gguf": "GGUF",
  ".lmstudio/models/maker/Big-GGUF/mmproj-f16.gguf": "GGUF",
};

test("the chat models of Ollama and LM Studio are listed, and found where they are", async () => {
  const home = homeWith(FILES);
  expect((await listEmbeddedModels()).filter(({ downloaded }) => downloaded).map(({ name }) => name)).toEqual(
    ["ollama:gemma3:latest", "ollama:qwen3:4b", "lmstudio:maker/Big-GGUF/big-00001-of-00002.gguf"],
  );
  expect((await pullModel("Ollama:Gemma3")).path).toBe(join(home, `ollama/blobs/sha256-${"1".repeat(64)}`));
  await expect(pullModel("ollama:qwen3")).rejects.toThrow(
    "these chat models: ollama:gemma3:latest, ollama:qwen3:4b",
  );
});

test("one with a chat template is the default, in place of a download", async () => {
  homeWith(FILES);
  const notices = [];
  expect((await pullDefaultModel({ onNotice: (line) => notices.push(line) })).name).toBe("ollama:qwen3:4b");
  expect(notices).toEqual(["The model is ollama:qwen3:4b. Downloaded by Ollama."]);
});
