// node run.js <samples as JSON>: runs each in a folder of its own, and writes their errors to errors.json.
import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { Agent } from "victor-edge";
import { mcpHandler } from "victor-edge/mcp";
import { createApp } from "victor-edge/server";
import { scriptedModel } from "victor-edge/testing";

const mcp = mcpHandler({ tools: [{ name: "look", description: "", execute() {} }] });
const app = createApp({
  agent: new Agent({ model: scriptedModel(() => "Done.") }),
  auth: () => ({ owner: "ada" }),
  sync: true,
});

/** Stands for every server. No request leaves the process. */
globalThis.fetch = async (...args) => {
  const [, ownPath] = /^(?:https:\/\/shop\.example)?\/agent(\/.*)/.exec(`${args[0]}`) ?? [];
  if (ownPath) return app.request(ownPath, args[1]);
  const request = new Request(...args);
  if (request.url.endsWith("/mcp")) return mcp(request, {});
  const [url, body] = [request.url, await request.text()];
  if (!body) return Response.json({ models: [], data: [] });
  if (url.endsWith("/api/show")) return Response.json({ capabilities: ["tools"] });
  if (body.includes("Rate the review"))
    return Response.json({ message: { content: '{"stars": 1}' }, done: true });
  const content = body.includes("JSON alone") ? '{"parts": [{"member": "finder", "task": "Find"}]}' : "Done.";
  return Response.json({ message: { content }, done: true, choices: [{ message: { content } }] });
};

const errors = {};
for (const name of JSON.parse(process.argv[2])) {
  const folder = new URL(`${name}/`, import.meta.url);
  for (const inside of ["work", "data"]) mkdirSync(new URL(inside, folder), { recursive: true });
  process.chdir(folder.pathname);
  writeFileSync("sales.csv", "region,amount\nNorth,2\n");
  execSync("git init -q");
  errors[name] = await import(`./${name}.js`).then(
    () => "",
    (error) => error.stack,
  );
}
writeFileSync(new URL("errors.json", import.meta.url), JSON.stringify(errors));
