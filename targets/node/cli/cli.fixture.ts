import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { DONE, event } from "../../../src/adapters/providers/wire.fixture.js";
import { workspace } from "../scratch.fixture.js";

/** `npm test` builds it first. */
export const MAIN = fileURLToPath(new URL("../../../dist/targets/node/cli/main.js", import.meta.url));

/** A reply that calls a tool. */
export const calls = (name: string, args: object, text = "") => ({ text, name, args });
/** A reply that starts and never ends. */
export const HANGS = { text: "Let me", hangs: true };

/** A loopback server that speaks Chat Completions and plays `replies` in order. A number is an HTTP status, and `rest` a promise of more text. */
export async function mockServer(replies: unknown[]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url === "/v1/models") return response.end('{"data":[{"id":"mock:1b"}]}');
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
    const reply = replies[requests.push({ ...(await json(request)), headers: request.headers }) - 1] ?? 400;
    if (typeof reply === "number") return response.writeHead(reply).end('{"error":{"message":"Refused"}}');

    const { text, name, args, hangs, thinking, rest } = typeof reply === "string" ? { text: reply } : reply;
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(event({ content: text, reasoning_content: thinking }));
    if (hangs) return;
    if (rest) response.write(event({ content: await rest }));
    const tool_calls = (reply.calls ?? (name ? [{ name, args }] : [])).map(({ name, args }, index) => ({
      index,
      id: `c${index || ""}`,
      function: { name, arguments: JSON.stringify(args) },
    }));
    response.write(tool_calls.length ? event({ tool_calls }, "tool_calls") : event({}, "stop"));
    response.end(
      `data: {"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":7${thinking ? ',"prompt_tokens_details":{"cached_tokens":90}' : ""}}}\n\n${DONE}`,
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}/v1` };
}

/** A project folder, a home and a model server of its own, with the built command to run there. */
export async function project(replies: unknown[] = [], contents = {}) {
  const root = workspace(contents);
  const { requests, url } = await mockServer(replies);

  /** Leaves stdin open. */
  function start(args: string[], env = {}) {
    const child = spawn(process.execPath, [MAIN, ...args], {
      cwd: root,
      env: { PATH: process.env.PATH, VICTOR_HOME: join(root, "../home"), ...env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    return { child, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
  }

  return {
    root,
    requests,
    url,
    /** The flags that name the server. Without them a new thread would look for one on the default ports. */
    model: ["--model", "openai-compatible:mock:1b", "--base-url", url],
    start,
    /** Starts `serve` or `ui` on a free port, and gives what it printed: its address, and the token if it made one. */
    async listen(...args: string[]) {
      const { child, ended } = start([
        ...args,
        ...(args.includes("--port") ? [] : ["--port", "0"]),
        "--model",
        "openai-compatible:mock:1b",
        "--base-url",
        url,
      ]);
      const [printed] = await Promise.race([
        once(child.stdout, "data"),
        ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
      ]);
      const [address] = printed.split("\n");
      const token = /token=(\w+)/i.exec(printed)?.[1];
      const kill = (signal = "SIGKILL") => child.kill(signal) && ended;
      return { printed, address, token, kill, headers: { authorization: `Bearer ${token}` } };
    },
    victor(args: string[], stdin: string | Uint8Array = "", env = {}) {
      const { child, ended } = start(args, env);
      child.stdin.on("error", () => {}).end(stdin);
      return ended;
    },
    read: (path: string) =>
      existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined,
  };
}

export const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
