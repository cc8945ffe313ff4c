import { expect, test } from "vitest";
import { calls, project } from "../cli.fixture.js";

test("a request of no stated length is served", async () => {
  const { address, headers } = await (await project(["Hello"])).listen("serve");
  const body = new Blob(['{"input":"Hi"}']).stream();
  const ran = await fetch(`${address}/threads/t/runs`, { method: "POST", headers, body, duplex: "half" });
  expect(await ran.json()).toMatchObject({ text: "Hello" });
  expect((await fetch(`${address}/threads/t`, { method: "DELETE", headers })).status).toBe(204);
});

test.each([
  ["serve", "127.0.0.1", /^http:\/\/127\.0\.0\.1:\d+\nVICTOR_TOKEN=\w{48}\n$/],
  ["serve", "0.0.0.0", /^http:\/\/127\.0\.0\.1:\d+\nVICTOR_TOKEN=\w{48}\n$/],
  ["ui", "127.0.0.1", /^http:\/\/127\.0\.0\.1:\d+\/#token=\w{48}\n$/],
])("%s on %s makes a token, and answers only to that", async (command, host, form) => {
  const { printed, address, headers } = await (await project()).listen(command, "--host", host);
  expect(printed).toMatch(form);
  const statusOf = async (path, init) => (await fetch(new URL(path, address), init)).status;
  const body = JSON.stringify({ threads: ["t"], approvals: "ask" });
  expect([await statusOf("/threads"), await statusOf("/threads", { headers })]).toEqual([401, 200]);
  if (command === "ui") expect(await statusOf("/settings", { method: "PUT", body })).toBe(401);
});

test("a token that was given is not printed", async () => {
  expect((await (await project()).listen("ui", "--token", "mine")).printed).toMatch(/^http:[/\d.:]+\n$/);
});

/** A server of `victor ui`, with the requests that its page makes. */
async function page(replies, files = {}, ...flags) {
  const { listen, ...rest } = await project(replies, files);
  const { address, headers } = await listen("ui", ...flags);
  const send = (method, path, body) =>
    fetch(new URL(path, address), { method, headers, body: JSON.stringify(body) });
  return {
    ...rest,
    post: async (path, body) => (await send("POST", `/threads/t/${path}`, body)).json(),
    choose: async (approvals) =>
      expect((await send("PATCH", "/threads/t", { settings: { approvals } })).status).toBe(204),
  };
}

test.each([
  ["allow all", "read only", "done"],
  ["allow all", "ask", "paused"],
  ["ask", "allow all", "paused"],
])("a turn begun under %s does not write once %s is chosen", async (first, second, status) => {
  let release;
  const rest = new Promise((resolve) => (release = resolve));
  const { post, choose, read, requests } = await page([
    { ...calls("write_file", { path: "a", content: "x" }), rest },
    "Done.",
  ]);
  const turn = post("runs", { input: "Write", settings: { approvals: first } });
  await expect.poll(() => requests.length, { timeout: 30_000 }).toBe(1);
  await choose(second);
  release("Now.");
  expect([(await turn).status, read("a")]).toEqual([status, undefined]);
});

test("read only holds for a call that was waiting, and for a tool that would send data", async () => {
  const write = calls("write_file", { path: "a", content: "x" });
  const replies = [
    write,
    calls("web_fetch", { url: "http://127.0.0.1:1/" }),
    calls("read_file", { path: "b" }),
    "Done.",
  ];
  const { post, choose, read, requests } = await page(
    replies,
    { b: "text" },
    "--preset",
    "full",
    "--embedder",
    "none",
  );
  const { interrupts } = await post("runs", { input: "Write" });
  await choose("read only");
  expect(await post("resume", { answers: { [interrupts[0].id]: { approved: true } } })).toMatchObject({
    status: "done",
  });
  expect(read("a")).toBeUndefined();
  expect(requests.slice(1).map(({ messages }) => messages.at(-1).content)).toEqual([
    expect.stringContaining("read only"),
    expect.stringContaining("read only"),
    "text",
  ]);
});
