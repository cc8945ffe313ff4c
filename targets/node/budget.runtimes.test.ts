import { execFile } from "node:child_process";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { DONE, event } from "../../src/adapters/providers/wire.fixture.js";
import { gate } from "../../src/core/agent/agent.fixture.js";
import { seeded } from "../../src/core/random.fixture.js";
import { listen } from "../suite/listen.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";

const { folder } = await scriptProject(new URL("budget-crash.fixture.ts", import.meta.url));

test("200 runs at once in two processes stay within one budget, although one process is killed in mid-call", async () => {
  const random = seeded(8);
  const bill = { dollars: 0 };
  const started = gate();
  let [doomed, doomedCalls] = [undefined, 0];
  const server = await listen(async (request, response) => {
    const usage = {
      prompt_tokens: 10,
      completion_tokens: Math.min(100 + random.below(300), (await json(request)).max_tokens),
    };
    bill.dollars += (usage.prompt_tokens * 100 + usage.completion_tokens * 1000) / 1e6;
    if (request.url.startsWith("/doomed")) {
      // Its first calls are answered, and the others are under way when the second process joins in.
      if (++doomedCalls > 15) return started.open();
    } else doomed.child.kill("SIGKILL");
    setTimeout(
      () =>
        response.end(`${event({ content: "Done" }, "stop")}data: ${JSON.stringify({ usage })}\n\n${DONE}`),
      20,
    );
  });
  onTestFinished(server.stop);
  const start = (name, path = "") =>
    promisify(execFile)(process.execPath, ["main.js", "budget.db", server.url + path, name], { cwd: folder });

  doomed = start("a", "/doomed");
  await started;
  const survivor = start("b");
  await expect(doomed).rejects.toMatchObject({ signal: "SIGKILL" });
  const outcomes = (await Promise.all([start("a"), survivor])).flatMap(({ stdout }) => JSON.parse(stdout));

  expect(outcomes).toHaveLength(200);
  expect(new Set(outcomes)).toEqual(new Set(["done", "budget"]));
  expect(bill.dollars).toBeLessThanOrEqual(30);
  expect(bill.dollars).toBeGreaterThan(20);
});
