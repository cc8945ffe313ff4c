// Follows the tutorial: writes its files, types its commands, and expects the output that it shows.
import { exec, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { installed } from "../../examples/installed.fixture.js";
import { calls, mockServer } from "../../targets/node/cli/cli.fixture.js";
import { freePort } from "../../targets/suite/listen.fixture.js";
import { startWorker } from "../../targets/workers/workerd.fixture.js";

const PAGE = readFileSync(new URL("../../docs/start/tutorial.md", import.meta.url), "utf8");
const TOKEN = "tutorial-token";

const LOOK_UP = [calls("get_order", { order: 1001 }), "The kettle arrives on Friday."];
const REFUND = [calls("refund_order", { order: 1001 }), "You've successfully refunded order 1001."];
/** What the model says in steps 2 to 6. */
const REPLIES = [
  "I'm an AI assistant for a shopping-related service. I can help with orders.",
  ...LOOK_UP,
  ...LOOK_UP,
  "It costs $35.",
  ...REFUND,
  ...REFUND,
];

/** The page's files as `{ name, code }`, and the commands of its terminal sessions as `{ command, shown }`, in order. */
function actionsOf(page) {
  return Array.from(page.matchAll(/^```(js|jsonc|console)\n(.*?)^```/gms)).flatMap(([, language, code]) => {
    if (language !== "console") return { name: /^\/\/ (\S+)\n/.exec(code)[1], code };
    const commands = code.matchAll(/^\$ (.*)\n((?:[^$].*\n)*)/gm);
    return Array.from(commands, ([, command, shown]) => ({ command, shown }));
  });
}

/** In the page's output, "..." stands for any text. */
function patternOf(shown) {
  const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("\n", " ?\n");
  const pieces = shown.trim().split(/ ?\.\.\. ?/);
  return new RegExp(`^${pieces.map(escaped).join(".*")}$`);
}

/** A shell in the folder `cwd`, with at most one server in the background. */
function terminal(cwd, variables) {
  const options = { cwd, env: { PATH: process.env.PATH, ...variables } };
  let server;
  let logged = "";
  onTestFinished(() => void server?.kill("SIGKILL"));

  async function outputOf(command) {
    if (command.startsWith("export TOKEN=")) {
      options.env.TOKEN = TOKEN;
    } else if (command.endsWith(" &")) {
      const [program, file] = command.split(" ");
      server = spawn(program, [file], { ...options, stdio: ["ignore", "pipe", "inherit"] });
      server.stdout.setEncoding("utf8").on("data", (text) => (logged += text));
      const [first] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
      return `${first}`;
    } else if (command.startsWith("kill ")) {
      server.kill(command.includes("-9") ? "SIGKILL" : "SIGTERM");
      await once(server, "close");
    } else return (await promisify(exec)(command, options)).stdout;
    return "";
  }

  return {
    serverLog: () => logged,
    async type({ command, shown }) {
      expect((await outputOf(command)).trim(), command).toMatch(patternOf(shown));
    },
  };
}

test("the steps on Node print what the page shows", async () => {
  const [app, model] = [installed(), await mockServer(REPLIES)];
  const shell = terminal(app, { MODEL: "any", MODEL_URL: model.url });

  for (const action of actionsOf(PAGE.replaceAll("8787", await freePort()))) {
    if (action.name) writeFileSync(join(app, action.name), action.code);
    else await shell.type(action);
  }

  expect(model.requests).toHaveLength(REPLIES.length);
  const followUp = model.requests.find(({ messages }) => messages.at(-1).content.startsWith("How much"));
  expect(followUp.messages).toContainEqual(
    expect.objectContaining({ role: "tool", content: expect.stringContaining("kettle") }),
  );
  expect(shell.serverLog()).toBe("Listening\nListening\n[payment] $35 sent\n");
});

test("the Worker answers the same requests, with a restart before each", async () => {
  const [app, model, actions] = [installed(), await mockServer(REFUND), actionsOf(PAGE)];
  for (const { name, code } of actions) if (name) writeFileSync(join(app, name), code);
  const settings = JSON.parse(readFileSync(join(app, "wrangler.jsonc"), "utf8").replace(/^\/\/.*/, ""));
  const shell = terminal(app, { TOKEN });

  for (const { command, shown } of actions.filter(({ command }) => command?.startsWith("curl "))) {
    const worker = await startWorker(pathToFileURL(join(app, settings.main)), {
      databases: settings.d1_databases.map(({ binding }) => binding),
      variables: { TOKEN, MODEL: "any", MODEL_URL: model.url },
      folder: join(app, "data"),
      build: { ignoreAnnotations: false },
    });
    try {
      const tokenless = await worker.request("/waiting");
      expect(tokenless.status).toBe(401);
      await shell.type({ command: command.replace("127.0.0.1:8787", new URL(tokenless.url).host), shown });
    } finally {
      await worker.stop();
    }
  }

  expect(model.requests.at(-1).messages.at(-1)).toMatchObject({ role: "tool", content: "Refunded $35." });
});
