import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { locate } from "./names.js";

test.each(["smollm2-1.7b", " SmolLM2-1.7B\n", "smollm2:1.7b"])("%j is in the catalogue", (name) => {
  expect(locate(name).entry?.name).toBe("smollm2-1.7b");
});

test.each([
  ["hf:acme/tiny/q4/tiny.gguf", "main"],
  ["hf://acme/tiny/q4/tiny.gguf", "main"],
  ["hf.co/acme/tiny/q4/tiny.gguf", "main"],
  ["hf:acme/tiny@v2/q4/tiny.gguf", "v2"],
  ["https://huggingface.co/acme/tiny/blob/main/q4/tiny.gguf", "main"],
  ["https://huggingface.co/acme/tiny/resolve/v2/q4/tiny.gguf?download=true", "v2"],
])("%s is a hub file", (name, revision) => {
  const location = locate(name);
  expect(location.hubFile).toEqual({ repository: "acme/tiny", revision, path: "q4/tiny.gguf" });
  expect(locate(location.name)).toEqual(location);
});

test("anything else with a folder or the extension is a path", () => {
  expect(locate("tiny.gguf").path).toBe(resolve("tiny.gguf"));
  expect(locate("acme/tiny/tiny.gguf")).toEqual({
    name: "acme/tiny/tiny.gguf",
    path: resolve("acme/tiny/tiny.gguf"),
  });
  expect(locate("~/blobs/sha256-00").path).toBe(join(homedir(), "blobs/sha256-00"));
});

test.each([
  ["llama3", "Name one of qwen3-4b"],
  ["", "Name one of qwen3-4b"],
  ["hf:acme/tiny", "names no GGUF file"],
  ["hf:acme/tiny/../../../x.gguf", "names no GGUF file"],
  ["hf:acme/big/big-00001-of-00002.gguf", "one part of a model"],
])("%j is refused", (name, message) => {
  expect(() => locate(name)).toThrow(message);
});
